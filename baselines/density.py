"""The classic placement counter."""

import numpy as np
from numpy.typing import NDArray

from battleship.belief.deduction import Deductions
from battleship.belief.histories import Histories
from battleship.belief.placements import Floats, Placements
from battleship.belief.player import ScoringPlayer
from battleship.game.jit import kernel
from battleship.game.rules import CONTEST, HIT, UNKNOWN, Rules

HIT_BONUS = 20.0  # a placement counts this many times over for each open hit that it covers


@kernel
def _count(
    table: Placements,
    results: NDArray[np.int8],
    sunk: NDArray[np.float32],
    afloat: NDArray[np.float32],
) -> Floats:
    """For each unfired cell, the weighted number of ways that a ship afloat could cover it."""
    ships = np.zeros(len(table.counts))
    for ship, kind in enumerate(table.ship_kinds):
        ships[kind] += afloat[ship]
    factors = np.zeros(len(results))
    for cell, result in enumerate(results):
        if result == UNKNOWN:
            factors[cell] = 1
        elif result == HIT:
            factors[cell] = HIT_BONUS * (1 - sunk[cell]) ** 2
    scores = np.zeros(len(results))
    for spot, kind in enumerate(table.kinds):
        if table.cells[spot, 0] >= 0 and ships[kind] > 0:
            weight = ships[kind]
            for step in range(table.lengths[kind]):
                weight *= factors[table.cells[spot, step]]
            for step in range(table.lengths[kind]):
                if results[table.cells[spot, step]] == UNKNOWN:
                    scores[table.cells[spot, step]] += weight
    return scores


class Density(ScoringPlayer):
    """Counts each ship's placements on its own, after deducing from the sinks what has sunk."""

    def __init__(self, rules: Rules = CONTEST, seed: int = 0) -> None:
        super().__init__(rules, seed)
        self._deductions = Deductions(self._game)

    def _scores(self, game: Histories) -> Floats:
        deductions = self._deductions if game is self._game else Deductions(game)
        deductions.refresh()
        return _count(self._table, game.results[0], deductions.sunk[0], deductions.afloat[0])
