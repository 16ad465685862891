"""A prior that expects ships to shelter behind each other, as a clever placer's do."""

import numpy as np
from numpy.typing import NDArray

from battleship.belief.estimate import estimate
from battleship.belief.placements import Floats, Placements, Position
from battleship.belief.priors import Prior
from battleship.game.placer import Placer
from battleship.game.rules import HIT
from battleship.support.jit import kernel

CONTACT = 3.0  # for a wounded ship with a hit along its side; touching ships make sinks misleading


@kernel
def _flanks(hits: NDArray[np.bool_], width: int) -> NDArray[np.bool_]:
    """Whether each cell has a hit above or below it (row 0), and to its left or right (row 1)."""
    flanked = np.zeros((2, len(hits)), dtype=np.bool_)
    for cell in range(len(hits)):
        if hits[cell]:
            for other in (cell - width, cell + width):
                if 0 <= other < len(hits):
                    flanked[0, other] = True
            for other in (cell - 1, cell + 1):
                if other // width == cell // width:
                    flanked[1, other] = True
    return flanked


@kernel
def shelter(table: Placements, hits: NDArray[np.bool_], width: int) -> Floats:
    """A factor for each placement. Misses play no part, as a placer cannot foresee them.

    Hits leave pockets that few placements cover, which greedy play tries last. So a placement
    without hits gains as much as its cells have lost in placements of its length.
    """
    cells, flanked = table.cells, _flanks(hits, width)
    factors, struck = np.ones(len(cells)), np.zeros(len(cells), dtype=np.bool_)
    for kind, length in enumerate(table.lengths):
        first, end = 64 * table.words[kind], 64 * table.words[kind + 1]
        while cells[end - 1, 0] < 0:
            end -= 1
        before, now = np.zeros(len(hits)), np.zeros(len(hits))
        for spot in range(first, end):
            for step in range(length):
                struck[spot] |= hits[cells[spot, step]]
            for step in range(length):
                before[cells[spot, step]] += 1
                now[cells[spot, step]] += not struck[spot]
        for spot in range(first, end):
            upright = int(length > 1 and cells[spot, 1] - cells[spot, 0] == width)
            had, has, beside = 0.0, 0.0, False
            for step in range(length):
                had += before[cells[spot, step]]
                has += now[cells[spot, step]]
                beside |= flanked[upright, cells[spot, step]]
            if not struck[spot]:
                factors[spot] = had / has
            elif beside and length > 1:
                factors[spot] = CONTACT
    return factors


class ContactPrior(Prior):
    """A placer's weights, times the `shelter` that the hits so far give."""

    def __init__(self, placer: Placer) -> None:
        super().__init__(placer)
        self._width, self._hits, self._raised = placer.rules.width, b"", self.weights

    def estimate(self, position: Position) -> tuple[Floats, float]:
        """Each placement's chance, and the weight of all layouts."""
        hits = position[0] >= HIT
        if hits.tobytes() != self._hits:
            self._hits = hits.tobytes()
            self._raised = self.weights * shelter(self._table, hits, self._width)
        return estimate(self._table, position, self._raised)
