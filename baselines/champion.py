"""The strongest player: lattice hunting, then search over the layouts that are left."""

from battleship.belief.estimate import estimate
from battleship.belief.hunting import lattice_scores
from battleship.belief.placements import Floats
from battleship.belief.player import ScoringPlayer, position_of
from battleship.belief.search import best_shot
from battleship.game.histories import Histories
from battleship.game.rules import CONTEST, RulesLike, is_whole
from battleship.support.errors import BattleshipError

EFFORT, MAX_EFFORT = 48_000, 10_000_000
LEAD = 1.02  # how far the heatmap lifts the searched shot above the rest


class Champion(ScoringPlayer):
    """Hunts on a lattice for the shortest hidden ship, and searches the endgame.

    `effort` is the most games that it plays out for one move. It counts work and not seconds, so
    a seed gives the same game on a busy machine.
    """

    def __init__(
        self, rules: RulesLike = CONTEST, seed: int = 0, search: bool = True, effort: int = EFFORT
    ) -> None:
        if not is_whole(effort) or not 0 <= effort <= MAX_EFFORT:
            raise BattleshipError(f"effort must be from 0 to {MAX_EFFORT}, not {effort!r}.")
        super().__init__(rules, seed)
        self.effort = int(effort) if search else 0

    def _scores(self, game: Histories) -> Floats:
        table, position = self._table, position_of(game)
        chances, total = estimate(table, position)
        scores = lattice_scores(table, position, chances)
        if self.effort:
            cell = best_shot(table, position, chances, total, scores, self.effort)
            if cell is not None:
                scores[cell] = LEAD * scores.max()
        return scores
