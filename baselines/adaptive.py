"""A player that learns its opponent's habits from game to game."""

from collections.abc import Sequence

from battleship.baselines.champion import Champion
from battleship.baselines.opponent_model import OpponentModel
from battleship.belief.placements import Floats, position_of
from battleship.game.histories import Histories
from battleship.game.rules import CONTEST, HIT, Result, RulesLike, Shot
from battleship.search.hunting import WOUNDED_WEIGHT


class Adaptive(Champion):
    """`champion-fast`, with a prior from the earlier games of this instance."""

    def __init__(self, rules: RulesLike = CONTEST, seed: int = 0) -> None:
        super().__init__(rules, seed, search=False)
        self.memory = OpponentModel(self.rules)

    def remember(self, *games: Sequence[Shot]) -> None:
        """Learn from games that were played elsewhere, finished or not."""
        for shots in games:
            self.memory.add(position_of(Histories.of(shots, self.rules)))
        if self.memory.games:
            self._assume(self.memory.placer())

    def next_move(
        self, result: Result, sunk: int | None = None, ship: int | None = None
    ) -> tuple[int, int]:
        """Note how the last shot went, and choose the next. `Result.NONE` ends the last game."""
        if result == Result.NONE and self._last is not None:
            shots, rules = self._game.shots(0), self.rules
            # The winning shot gets no result. One hit short of the fleet, we take it to have won.
            if sum(shot.result >= HIT for shot in shots) == sum(rules.fleet) - 1:
                last = Result.HIT if rules.sinks == "silent" else Result.SINK
                y, x = divmod(self._last, rules.width)
                shots.append(Shot(x, y, last))
            self.remember(shots)
        return super().next_move(result, sunk, ship)

    def _scores(self, game: Histories) -> Floats:
        scores = super()._scores(game)
        if recalled := self.memory.recalled(game.results[0]):
            settled, ships = recalled
            # A remembered ship scores as a wounded one does.
            return (1 - settled).clip(min=1e-9) * scores + WOUNDED_WEIGHT * ships
        return scores
