"""Every placement of every length, numbered. Placers' weights and inference share the numbers."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from battleship.game.board import Board, Ship, unchecked_board
from battleship.game.rules import Rules

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Grids = NDArray[np.int8]


class Spots(NamedTuple):
    """Ships of one length are a *kind*. The longest come first, and lying before upright."""

    lengths: Ints  # [kind]
    starts: Ints  # kind k owns the spots starts[k] to starts[k + 1]
    ship_kinds: Ints  # [ship]
    kinds: Ints  # [spot]
    cells: Ints  # [spot, step], padded with -1
    boxes: Ints  # [spot] x, y, width and height

    def per_kind(self, values: Floats) -> Floats:
        """For each spot, the sum of `values` over its kind."""
        return np.bincount(self.kinds, values).astype(np.float64)[self.kinds]


@lru_cache(maxsize=16)
def spots(rules: Rules) -> Spots:
    """The table for these rules. It is shared, so leave it unchanged."""
    lengths = sorted(set(rules.fleet), reverse=True)
    width, height = rules.width, rules.height
    boxes, starts = [], [0]
    for length in lengths:
        boxes += [(x, y, length, 1) for y in range(height) for x in range(width - length + 1)]
        if length > 1:
            boxes += [(x, y, 1, length) for x in range(width) for y in range(height - length + 1)]
        starts.append(len(boxes))
    table = np.array(boxes, dtype=np.int64)
    x, y, wide, tall = table.T[:, :, None]
    steps = np.arange(lengths[0])
    cells = x + width * y + steps * np.where(tall > 1, width, 1)
    return Spots(
        lengths=np.array(lengths, dtype=np.int64),
        starts=np.array(starts, dtype=np.int64),
        ship_kinds=np.array([lengths.index(length) for length in rules.fleet], dtype=np.int64),
        kinds=np.repeat(np.arange(len(lengths), dtype=np.int64), np.diff(starts)),
        cells=np.where(steps < wide * tall, cells, -1),
        boxes=table,
    )


def spots_of(grids: Grids, rules: Rules) -> Ints:
    """Where each [map, ship] lies."""
    table = spots(rules)
    by_ends = np.zeros((rules.cells, rules.cells), dtype=np.int64)
    by_ends[table.cells[:, 0], table.cells.max(axis=1)] = np.arange(len(table.kinds))
    covered = (grids == ship for ship in range(len(rules.fleet)))
    ends = [(on.argmax(axis=1), rules.cells - 1 - on[:, ::-1].argmax(axis=1)) for on in covered]
    return np.stack([by_ends[pair] for pair in ends], axis=1)


@lru_cache(maxsize=16)
def _ships(rules: Rules) -> list[Ship]:
    return [Ship(x, y, wide * tall, tall == 1) for x, y, wide, tall in spots(rules).boxes.tolist()]


def boards_at(fleets: Ints, rules: Rules) -> list[Board]:
    """The maps whose [map, ship] lie on these spots. They must be legal."""
    owners, steps = np.nonzero(np.arange(max(rules.fleet)) < np.array(rules.fleet)[:, None])
    covered, ship_on = spots(rules).cells[fleets[:, owners], steps], _ships(rules).__getitem__
    indices = owners.tolist()
    return [
        unchecked_board(tuple(map(ship_on, fleet)), dict(zip(cells, indices, strict=True)), rules)
        for fleet, cells in zip(fleets.tolist(), covered.tolist(), strict=True)
    ]


def count_spots(grids: Grids, rules: Rules) -> Floats:
    """How many of these maps have a ship on each spot."""
    counts = np.bincount(spots_of(grids, rules).ravel(), minlength=len(spots(rules).kinds))
    return counts.astype(np.float64)


def margins(rules: Rules) -> tuple[Ints, Ints]:
    """Each spot's distance from the nearest edge: beyond its ends, and beside it."""
    x, y, wide, tall = spots(rules).boxes.T
    sideways = np.minimum(x, rules.width - x - wide)
    upwards = np.minimum(y, rules.height - y - tall)
    lying = np.where(wide == tall, upwards <= sideways, wide > tall)
    return np.where(lying, sideways, upwards), np.where(lying, upwards, sideways)


def classes(*keys: NDArray[np.integer | np.bool_]) -> Ints:
    """Numbers from 0, equal for the spots that agree in every key."""
    return np.unique(np.stack(keys, axis=1), axis=0, return_inverse=True)[1].ravel()


@lru_cache(maxsize=16)
def mirror_classes(rules: Rules) -> Ints:
    """Equal numbers for the spots that a flip or a turn of the board takes to each other."""
    table = spots(rules)
    upright = (table.boxes[:, 3] > 1) & (rules.width != rules.height)
    return classes(table.kinds, *margins(rules), upright)


def cover(rules: Rules, chances: Floats) -> Floats:
    """From the chance of a ship on each spot to that of a ship on each [x, y]."""
    cells = spots(rules).cells
    total = np.bincount(cells.ravel() + 1, chances.repeat(cells.shape[1]), rules.cells + 1)
    return total[1:].reshape(rules.height, rules.width).T.astype(np.float64)
