"""The fast posterior for many games at once."""

import numpy as np
from numpy.typing import NDArray

from battleship.belief.estimate import by_ship, estimate
from battleship.belief.placements import Ints, Placements, placements
from battleship.game.histories import Histories
from battleship.support.jit import kernel


@kernel
def _estimate_each(
    table: Placements,
    results: NDArray[np.int8],
    times: NDArray[np.int16],
    names: NDArray[np.int8],
    games: Ints,
    out: NDArray[np.float32],
) -> None:
    for row, game in enumerate(games):
        position = (results[game], times[game], names[game])
        covers = by_ship(table, position, estimate(table, position, None)[0])
        for ship in range(covers.shape[0]):
            for cell in range(covers.shape[1]):
                out[row, ship, cell] = min(covers[ship, cell], 1.0)


def estimate_batch(histories: Histories, games: Ints) -> NDArray[np.float32]:
    """Each ship's estimated chance of covering each cell, indexed [row of `games`, ship, cell]."""
    rules = histories.rules
    rows = np.arange(len(histories))[games].ravel()  # NumPy checks bounds, which a kernel would not
    out = np.empty((len(rows), len(rules.fleet), rules.cells), dtype=np.float32)
    _estimate_each(placements(rules), *histories.arrays[:3], rows, out)
    return out
