"""The built-in observations. Each is a part, as a user's is: see docs/extending.md.

Checkpoints store these names, so to change what one computes, raise its `version`.
"""

import numpy as np
from numpy.typing import NDArray

from battleship.belief.deduction import Deductions
from battleship.game.histories import LAST_CELL, Histories, last_results
from battleship.game.rules import HIT, MISS, SINK, UNKNOWN, Rules
from battleship.support.jit import kernel

Planes = NDArray[np.float32]

# Ships are grouped by length 1, 2, 3, 4 and "5 or more", so that one network fits any fleet.
LENGTHS = 5


def _length_groups(rules: Rules) -> Planes:
    """[ship, group], with a 1 for the group of each ship."""
    return np.eye(LENGTHS, dtype=np.float32)[np.minimum(rules.fleet, LENGTHS) - 1]


# These index flat arrays with unsigned offsets, so that their loops compile to plain vector stores.
@kernel
def _draw_raw(results: NDArray[np.int8], planes: Planes) -> None:
    """Fill the first four planes of a contiguous [game, plane, y, x]."""
    out, cells = planes.reshape(-1), np.uint64(results.shape[1])
    for game in range(len(results)):
        for plane in range(4):
            low = (UNKNOWN, MISS, HIT, SINK)[plane]
            high = (UNKNOWN, MISS, SINK, SINK)[plane]
            start = np.uint64(game * planes.shape[1] + plane) * cells
            for cell in range(cells):
                result = results[game, cell]
                out[start + cell] = np.float32((result >= np.int8(low)) & (result <= np.int8(high)))


@kernel
def _draw_deduced(
    sunk: Planes, afloat: Planes, groups: Planes, most: float, planes: Planes
) -> None:
    """Fill planes 4 to 15: for each row of the deductions, the wrecks and then the ships afloat."""
    out, cells = planes.reshape(-1), np.uint64(sunk.shape[2])
    for game in range(len(sunk)):
        start = np.uint64(game * planes.shape[1] + 4) * cells
        for row in range(2):
            for cell in range(cells):
                out[start + cell] = sunk[game, row, cell]
            for group in range(LENGTHS):
                start, ships = start + cells, np.float32(0)
                for ship in range(len(groups)):
                    ships += afloat[game, row, ship] * groups[ship, group]
                ships = min(ships, np.float32(most))
                for cell in range(cells):
                    out[start + cell] = ships
            start += cells


@kernel
def _draw_last(
    results: NDArray[np.int8], times: NDArray[np.int16], counters: NDArray[np.int64], again: int
) -> Planes:
    cells = results.shape[1]
    vectors = np.zeros((len(results), cells + SINK), np.float32)
    for game, result in enumerate(last_results(results, times, counters, again)):
        if result != UNKNOWN:
            vectors[game, counters[game, LAST_CELL]] = 1
            vectors[game, cells + result - MISS] = 1
    return vectors


class Last:
    """`last`: a vector, with a 1 for the last shot's cell and a 1 for miss, hit or sink.

    Where sinks are silent, a repeat shows as a miss even on a ship, because it does in POPGym.
    """

    version, low, high = 1, 0.0, 1.0
    planes = 0

    def __init__(self, histories: Histories) -> None:
        self.shape = (histories.rules.cells + SINK,)
        self._repeated_hit = MISS if histories.rules.sinks == "silent" else HIT

    def __call__(self, histories: Histories) -> Planes:
        known = histories.results, histories.times, histories.counters
        return _draw_last(*known, self._repeated_hit)


class LastByAxis(Last):
    """`last-xy`: the same, with a 1 for the shot's column and one for its row, not its cell."""

    def __init__(self, histories: Histories) -> None:
        super().__init__(histories)
        self.shape = (histories.rules.width + histories.rules.height + SINK,)

    def __call__(self, histories: Histories) -> Planes:
        cell, result = np.split(super().__call__(histories), [histories.rules.cells], axis=1)
        board = cell.reshape(-1, histories.rules.height, histories.rules.width)
        return np.concatenate([board.sum(axis=1), board.sum(axis=2), result], axis=1)


class Raw:
    """`raw`: unknown, miss, hit (sinks included), and where a sink was announced."""

    version, low, high = 1, 0.0, 1.0
    unfired = 1.0  # what the first plane holds where nobody has fired
    planes = 4

    def __init__(self, histories: Histories) -> None:
        self.shape = (self.planes, histories.rules.height, histories.rules.width)
        self._shape = (len(histories), *self.shape)

    def __call__(self, histories: Histories) -> Planes:
        planes = np.empty(self._shape, np.float32)
        _draw_raw(histories.results, planes)
        return planes


class Grid(Raw):
    """`grid`: one plane, with -1 for a miss, 0 for unknown and 1 for a hit."""

    planes, low, unfired = 1, -1.0, 0.0

    def __call__(self, histories: Histories) -> Planes:
        return np.array([0, -1, 1, 1], dtype=np.float32)[histories.results].reshape(self._shape)


class Ships(Raw):
    """`ships`: raw, then the share of ships not announced sunk and of ship cells not yet hit."""

    planes = 6

    def __call__(self, histories: Histories) -> Planes:
        planes, fleet = super().__call__(histories), histories.rules.fleet
        planes[:, 4] = 1 - planes[:, 3].sum(axis=(1, 2), keepdims=True) / len(fleet)
        planes[:, 5] = 1 - planes[:, 2].sum(axis=(1, 2), keepdims=True) / sum(fleet)
        return planes


class Deduced(Raw):
    """`deduced`: raw, the share in which each cell has sunk, and the ships afloat by length.

    Both come twice: over all ways to explain the sinks, then over the plainest ways.
    """

    planes = 4 + 2 * (1 + LENGTHS)

    def __init__(self, histories: Histories) -> None:
        super().__init__(histories)
        self._deductions = Deductions(histories)
        self._groups = _length_groups(histories.rules)
        self.high = float(self._groups.sum(axis=0).max())

    def __call__(self, histories: Histories) -> Planes:
        planes = super().__call__(histories)
        _draw_deduced(*self._deductions.refresh(), self._groups, self.high, planes)
        return planes


class Named(Deduced):
    """`named`: deduced, then the cells whose result named a ship, by that ship's length."""

    planes = Deduced.planes + LENGTHS

    def __call__(self, histories: Histories) -> Planes:
        planes = super().__call__(histories)
        groups = np.pad(self._groups, ((0, 1), (0, 0)))  # the name -1 takes the last row
        added = planes[:, Deduced.planes :]
        added[:] = groups[histories.names].swapaxes(1, 2).reshape(added.shape)
        return planes


class WithPosterior(Deduced):
    """`belief`: deduced, then the posterior's hit chance on unfired cells, and fixed lattices.

    The chance comes as it is, then relative to the likeliest cell: overall and by ship length.
    The lattices are a checkerboard and the six families of every third diagonal. They tell nothing
    about the game, but let a network keep to one hunting pattern across the board.
    """

    planes = Deduced.planes + 2 + LENGTHS + 7

    def __init__(self, histories: Histories) -> None:
        super().__init__(histories)
        rules = histories.rules
        self._seen = np.full_like(histories.counters, -2)
        self._added = np.zeros((len(histories), self.planes - Deduced.planes, rules.cells), "f4")
        y, x = np.divmod(np.arange(rules.cells), rules.width)
        thirds = [line % 3 == rest for line in (x + y, x - y) for rest in range(3)]
        self._added[:, -7:] = [(x + y) % 2, *thirds]

    def __call__(self, histories: Histories) -> Planes:
        from battleship.belief.batch import estimate_batch  # compiled code that few runs need

        planes = super().__call__(histories)
        changed = np.flatnonzero((self._seen != histories.counters).any(axis=1))
        self._seen[:] = histories.counters
        by_ship = estimate_batch(histories, changed) * (histories.results[changed, None] == UNKNOWN)
        chance = by_ship.sum(axis=1, keepdims=True)
        top = np.maximum(chance.max(axis=2, keepdims=True), 1e-9)
        chances = np.concatenate([chance, chance / top, self._groups.T @ by_ship / top], axis=1)
        self._added[changed, :-7] = chances.clip(0, 1)
        planes[:, Deduced.planes :] = self._added.reshape(len(planes), -1, *planes.shape[2:])
        return planes


class Odds(Raw):
    """`odds`: the posterior in few planes, and with no lattices.

    They are: unknown; the chance of a hit; three times the log of that chance relative to the
    likeliest cell; the same share without the log, by ship length; and for the whole board, the
    hits that no wreck accounts for, and the ships of 2 and of 3 afloat.
    """

    planes, low = 3 + LENGTHS + 3, -12.0

    def __init__(self, histories: Histories) -> None:
        super().__init__(histories)
        self._belief = WithPosterior(histories)
        self.high = self._belief.high

    def __call__(self, histories: Histories) -> Planes:
        belief = self._belief(histories)
        planes = belief[:, [0, 16, *range(17, 18 + LENGTHS), 0, 12, 13]]
        planes[:, 2] = np.maximum(3 * np.log(planes[:, 2] + 1e-9), self.low) * planes[:, 0]
        unexplained = (belief[:, 2] - belief[:, 10]).sum(axis=(1, 2), keepdims=True)
        planes[:, -3] = unexplained.clip(0, 1)
        return np.ascontiguousarray(planes)


OBSERVATIONS: dict[str, type[Raw | Last]] = {
    "raw": Raw,
    "grid": Grid,
    "ships": Ships,
    "deduced": Deduced,
    "named": Named,
    "belief": WithPosterior,
    "odds": Odds,
    "last": Last,
    "last-xy": LastByAxis,
}
