"""The contest's sample player."""

from battleship.game.rules import CONTEST, Result, RulesLike, as_rules


class Scan:
    """Start at (0, 0) and fire at each cell in turn: x rises first, then y."""

    def __init__(self, rules: RulesLike = CONTEST, seed: int = 0) -> None:
        self._rules = as_rules(rules)
        self._cell = -1

    def next_move(self, result: Result, sunk: int | None = None) -> tuple[int, int]:
        self._cell = 0 if result == Result.NONE else (self._cell + 1) % self._rules.cells
        y, x = divmod(self._cell, self._rules.width)
        return x, y
