"""Greedy play on the posterior."""

from battleship.belief.placements import Floats, position_of
from battleship.game.histories import Histories
from battleship.game.placers import PlacerLike
from battleship.game.rules import CONTEST, RulesLike
from battleship.search.hunting import cell_chances
from battleship.search.player import ScoringPlayer


class Posterior(ScoringPlayer):
    """Fires at the likeliest cell. Its heatmap is each unfired cell's chance of a hit."""

    def __init__(
        self, rules: RulesLike = CONTEST, seed: int = 0, placer: PlacerLike = None
    ) -> None:
        super().__init__(rules, seed)
        self._assume(placer)

    def _scores(self, game: Histories) -> Floats:
        position = position_of(game)
        return cell_chances(self._table, position, self._chances(position)[0])
