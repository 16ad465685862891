"""Observations: stacks of [y, x] planes, made from the public history and nothing else."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from battleship.belief.batch import estimate_batch
from battleship.belief.deduction import Deductions
from battleship.game.histories import Histories
from battleship.game.rules import HIT, MISS, SINK, UNKNOWN
from battleship.support.errors import unknown
from battleship.support.jit import kernel

Planes = NDArray[np.float32]

# Ships are grouped by length 1, 2, 3, 4 and "5 or more", so that one network fits any fleet.
LENGTHS = 5


@kernel
def _draw_raw(results: NDArray[np.int8], planes: Planes) -> None:
    for game in range(len(results)):
        row, out = results[game], planes[game]
        for plane in range(4):
            low = (UNKNOWN, MISS, HIT, SINK)[plane]
            high = (UNKNOWN, MISS, SINK, SINK)[plane]
            for cell in range(len(row)):
                out[plane, cell] = np.float32((row[cell] >= low) & (row[cell] <= high))


class Observer:
    """`raw`: unknown, miss, hit (sinks included), and where a sink was announced."""

    version = 1  # raised whenever the planes change meaning; checkpoints record it
    planes = 4
    low, high = 0.0, 1.0

    def __init__(self, histories: Histories) -> None:
        self.histories, self.rules = histories, histories.rules
        self._shape = (len(histories), self.planes, self.rules.height, self.rules.width)

    @property
    def space(self) -> "Box[Any]":
        """The space of one game's observation."""
        return Box(self.low, self.high, self._shape[1:], np.float32)

    def observe(self) -> Planes:
        """A new [game, plane, y, x] array."""
        planes = np.empty((*self._shape[:2], self.rules.cells), dtype=np.float32)
        self._draw(planes)
        return planes.reshape(self._shape)

    def _draw(self, planes: Planes) -> None:
        _draw_raw(self.histories.results, planes)


class Grid(Observer):
    """`grid`: one plane, with -1 for a miss, 0 for unknown and 1 for a hit."""

    planes = 1
    low = -1.0

    def _draw(self, planes: Planes) -> None:
        planes[:, 0] = np.array([0, -1, 1, 1], dtype=np.float32)[self.histories.results]


class Ships(Observer):
    """`ships`: raw, then the share of ships not announced sunk and of ship cells not yet hit."""

    planes = 6

    def _draw(self, planes: Planes) -> None:
        super()._draw(planes)
        planes[:, 4] = 1 - planes[:, 3].sum(axis=1, keepdims=True) / len(self.rules.fleet)
        planes[:, 5] = 1 - planes[:, 2].sum(axis=1, keepdims=True) / sum(self.rules.fleet)


class Deduced(Observer):
    """`deduced`: raw, the share in which each cell has sunk, and the ships afloat by length.

    Both come twice: over all ways to explain the sinks, then over the plainest ways.
    """

    planes = 4 + 2 * (1 + LENGTHS)

    def __init__(self, histories: Histories) -> None:
        super().__init__(histories)
        self._deductions = Deductions(histories)
        self._groups = np.eye(LENGTHS, dtype=np.float32)[np.minimum(self.rules.fleet, LENGTHS) - 1]
        self.high = float(self._groups.sum(axis=0).max())

    def _draw(self, planes: Planes) -> None:
        super()._draw(planes)
        known = self._deductions.refresh()
        planes[:, 4], planes[:, 10] = known.sunk, known.plain_sunk
        for first, afloat in ((5, known.afloat), (11, known.plain_afloat)):
            by_length = np.minimum(afloat @ self._groups, self.high)
            planes[:, first : first + LENGTHS] = by_length[:, :, None]


class WithPosterior(Deduced):
    """`belief`: deduced, then the posterior's hit chance on unfired cells, and fixed lattices.

    The chance comes as it is, then relative to the likeliest cell: overall and by ship length.
    The lattices are a checkerboard and the six families of every third diagonal. They tell nothing
    about the game, but let a network keep to one hunting pattern across the board.
    """

    planes = Deduced.planes + 2 + LENGTHS + 7

    def __init__(self, histories: Histories) -> None:
        super().__init__(histories)
        self._seen = np.full_like(histories.counters, -2)
        self._added = np.zeros(
            (len(histories), self.planes - Deduced.planes, self.rules.cells), "f4"
        )
        y, x = np.divmod(np.arange(self.rules.cells), self.rules.width)
        thirds = [line % 3 == rest for line in (x + y, x - y) for rest in range(3)]
        self._added[:, -7:] = [(x + y) % 2, *thirds]

    def _draw(self, planes: Planes) -> None:
        super()._draw(planes)
        changed = np.flatnonzero((self._seen != self.histories.counters).any(axis=1))
        self._seen[:] = self.histories.counters
        by_ship = estimate_batch(self.histories, changed) * planes[changed, :1]
        chance = by_ship.sum(axis=1, keepdims=True)
        top = np.maximum(chance.max(axis=2, keepdims=True), 1e-9)
        chances = np.concatenate([chance, chance / top, self._groups.T @ by_ship / top], axis=1)
        self._added[changed, :-7] = chances.clip(0, 1)
        planes[:, Deduced.planes :] = self._added


OBSERVERS = {
    "raw": Observer,
    "grid": Grid,
    "ships": Ships,
    "deduced": Deduced,
    "belief": WithPosterior,
}


def observer_class(name: str) -> type[Observer]:
    """The observation with this name."""
    if name not in OBSERVERS:
        raise unknown("obs", name, OBSERVERS)
    return OBSERVERS[name]
