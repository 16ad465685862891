"""The strongest player."""

from battleship.belief.histories import Histories
from battleship.belief.hunting import WEIGHTS, lattice_scores
from battleship.belief.placements import Floats
from battleship.belief.player import ScoringPlayer, position_of
from battleship.game.rules import CONTEST, Rules


class Champion(ScoringPlayer):
    """Hunts on a lattice, and searches the endgame."""

    def __init__(self, rules: Rules = CONTEST, seed: int = 0, search: bool = True) -> None:
        super().__init__(rules, seed)
        self.search = search

    def _scores(self, game: Histories) -> Floats:
        return lattice_scores(self._table, position_of(game), WEIGHTS)
