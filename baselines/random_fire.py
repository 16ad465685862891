"""Random fire, and the bookkeeping for every player that hunts at random."""

from random import Random

from battleship.game.histories import check_name
from battleship.game.rules import CONTEST, Result, RulesLike, as_rules
from battleship.support.seeds import derive_seed

Cell = tuple[int, int]

DIRECTIONS = ((0, -1), (0, 1), (-1, 0), (1, 0))  # down, up, left, right


def step(cell: Cell, direction: Cell, times: int = 1) -> Cell:
    """The cell that lies `times` steps away. It may be off the board."""
    return cell[0] + times * direction[0], cell[1] + times * direction[1]


class RandomFire:
    """Fire at the cells in a random order, never twice.

    A subclass overrides `_reset`, `_learn` and `_choose`.
    """

    def __init__(self, rules: RulesLike = CONTEST, seed: int = 0) -> None:
        self._rules = as_rules(rules)
        self._random = Random(derive_seed("baseline", seed))
        self._last: Cell | None = None

    def next_move(self, result: Result, sunk: int | None = None, ship: int | None = None) -> Cell:
        check_name(self._rules, sunk)
        check_name(self._rules, ship)
        if result == Result.NONE or self._last is None:
            cells = [(x, y) for x in range(self._rules.width) for y in range(self._rules.height)]
            self._random.shuffle(cells)
            self._unfired = dict.fromkeys(cells)  # a set that keeps the shuffled order
            self._hits: dict[Cell, int | None] = {}  # each with its ship, if it named one
            self._reset()
        else:
            if result != Result.MISS:
                self._hits[self._last] = ship
            self._learn(self._last, result, sunk)
        # Only false results can use up the board before the game ends.
        self._last = self._choose() if self._unfired else (0, 0)
        self._unfired.pop(self._last, None)
        return self._last

    def _reset(self) -> None:
        """Forget the previous game."""

    def _learn(self, cell: Cell, result: Result, sunk: int | None) -> None:
        """Take in the result of the shot at `cell`."""

    def _choose(self) -> Cell:
        """Pick an unfired cell."""
        return next(iter(self._unfired))
