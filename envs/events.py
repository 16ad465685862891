"""What one shot in each game brought. The engine emits it, and a reward is a function of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from battleship.game.histories import Histories
from battleship.game.rules import HIT, MISS
from battleship.support.jit import kernel

# The bits of an event. IDLE marks a game that was over already, and so took no shot.
STRUCK, SANK, REPEATED, WON, CAPPED, IDLE = (1 << bit for bit in range(6))

Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]


@kernel
def _neighbours(results: NDArray[np.int8], cells: Integers, width: int, least: int) -> Integers:
    """How many of the 8 cells around each game's cell have a result of at least `least`."""
    counts = np.zeros(len(cells), dtype=np.int64)
    for game, cell in enumerate(cells):
        y, x = cell // width, cell % width
        for v in range(max(y - 1, 0), min(y + 2, results.shape[1] // width)):
            for u in range(max(x - 1, 0), min(x + 2, width)):
                counts[game] += results[game, u + width * v] >= least and u + width * v != cell
    return counts


@dataclass(frozen=True)
class Step:
    """Each game's latest shot, as arrays over the games. `histories` already holds that shot."""

    histories: Histories
    events: NDArray[np.uint8]

    @property
    def x(self) -> Integers:
        return self.histories.last_cell % self.histories.rules.width

    @property
    def y(self) -> Integers:
        return self.histories.last_cell // self.histories.rules.width

    @property
    def turn(self) -> Integers:
        """The shot's number in its game, from 1."""
        return self.histories.turns

    @property
    def hit(self) -> Flags:
        """A first hit on a ship's cell, sinking or not."""
        return self.events & STRUCK != 0

    @property
    def sink(self) -> Flags:
        """An announced sink."""
        return self.events & SANK != 0

    @property
    def repeat(self) -> Flags:
        """A shot at a cell already fired at."""
        return self.events & REPEATED != 0

    @property
    def won(self) -> Flags:
        """The last hit."""
        return self.events & WON != 0

    @property
    def hits_around(self) -> Integers:
        """How many of the shot's 8 neighbours are hits."""
        return self._around(HIT)

    @property
    def shots_around(self) -> Integers:
        """How many of the shot's 8 neighbours have been fired at."""
        return self._around(MISS)

    def _around(self, least: int) -> Integers:
        known = self.histories
        return _neighbours(known.results, known.last_cell, known.rules.width, least)
