"""Dealing random maps, in the compact form of grids."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from battleship.game.board import Board, Ship
from battleship.game.rules import Rules
from battleship.game.spots import Floats, Ints, spots
from battleship.support.errors import BattleshipError
from battleship.support.jit import kernel
from battleship.support.seeds import random_below

WATER = -1
ATTEMPTS = 2_000_000  # ships put down for one map before the fleet counts as too crowded
GRAIN = 1 << 26  # two draws of this many steps make a random fraction


@kernel
def _spot(index: int, length: int, width: int, height: int) -> tuple[int, int, int, int]:
    """The (x, y, wide, tall) of a ship's spot number `index`: the lying ones, then the upright."""
    across = max(width - length + 1, 0)
    if index < across * height:
        return index % across, index // across, length, 1
    index -= across * height
    return index % width, index // width, 1, length


@kernel
def _is_free(grid: NDArray[np.int8], spot: tuple[int, int, int, int], margin: int) -> bool:
    x, y, wide, tall = spot
    for v in range(max(y - margin, 0), min(y + tall + margin, grid.shape[0])):
        for u in range(max(x - margin, 0), min(x + wide + margin, grid.shape[1])):
            if grid[v, u] != WATER:
                return False
    return True


@kernel
def _deal(
    grid: NDArray[np.int8],
    fleet: NDArray[np.int64],
    order: NDArray[np.int64],
    margin: int,
    uniform: bool,
    state: NDArray[np.uint64],
) -> bool:
    """Fill a [y, x] grid. On a clash, sequential redraws that ship and uniform the whole fleet."""
    height, width = grid.shape
    placed = 0
    for _ in range(ATTEMPTS):
        if placed == 0:
            grid[:] = WATER
        length = fleet[order[placed]]
        spots = max(width - length + 1, 0) * height + max(height - length + 1, 0) * width
        spot = _spot(random_below(state, spots), length, width, height)
        free = _is_free(grid, spot, margin)
        if not free and not uniform:
            for index in range(spots):
                if _is_free(grid, _spot(index, length, width, height), margin):
                    while not free:
                        spot = _spot(random_below(state, spots), length, width, height)
                        free = _is_free(grid, spot, margin)
                    break
        if free:
            x, y, wide, tall = spot
            grid[y : y + tall, x : x + wide] = order[placed]
        placed = placed + 1 if free else 0
        if placed == len(fleet):
            return True
    return False


@kernel
def _deal_many(
    grids: NDArray[np.int8],
    fleet: NDArray[np.int64],
    order: NDArray[np.int64],
    margin: int,
    uniform: bool,
    state: NDArray[np.uint64],
) -> bool:
    dealt = 0
    while dealt < len(grids) and _deal(grids[dealt], fleet, order, margin, uniform, state):
        dealt += 1
    return dealt == len(grids)


@kernel
def _fraction(state: NDArray[np.uint64]) -> float:
    return (random_below(state, GRAIN) + random_below(state, GRAIN) / GRAIN) / GRAIN


@kernel
def _deal_weighted(
    grids: NDArray[np.int8],
    ranges: Ints,
    boxes: Ints,
    running: Floats,
    margin: int,
    contact: float,
    state: NDArray[np.uint64],
) -> int:
    """Fill the grids, and return the ships put down; or -1 if one map takes too many.

    Each ship draws from its `ranges` of spots, whose weights add up in `running` to 1. A clash
    redraws the whole fleet, and so does a first touch, but for the chance `contact`.
    """
    work = 0
    for grid in grids:
        placed, touched, give_up = 0, False, work + ATTEMPTS
        while placed < len(ranges):
            if placed == 0:
                grid[:] = WATER
                touched = contact >= 1
            work += 1
            if work > give_up:
                return -1
            low, high, mark = ranges[placed, 0], ranges[placed, 1] - 1, _fraction(state)
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if running[middle] <= mark else (low, middle)
            spot = x, y, wide, tall = boxes[low, 0], boxes[low, 1], boxes[low, 2], boxes[low, 3]
            fits = _is_free(grid, spot, margin)
            if fits and not touched and not _is_free(grid, spot, np.int64(1)):  # type: ignore[arg-type]
                fits = touched = _fraction(state) < contact
            if fits:
                grid[y : y + tall, x : x + wide] = placed
            placed = placed + 1 if fits else 0
    return work


def _blank(count: int, rules: Rules, state: NDArray[np.uint64]) -> NDArray[np.int8]:
    if not isinstance(state, np.ndarray) or (state.dtype, state.shape) != (np.uint64, (1,)):
        raise BattleshipError(f"Maps are dealt from a `random_state`, not from {state!r:.60}.")
    return np.empty((count, rules.height, rules.width), dtype=np.int8)


def deal_weighted(
    count: int, rules: Rules, weights: Floats, contact: float, state: NDArray[np.uint64]
) -> tuple[NDArray[np.int8], int] | None:
    """Maps by the product of their spots' weights, and the work done; None if none turns up."""
    grids, table = _blank(count, rules, state), spots(rules)
    sums = [part.cumsum() for part in np.split(weights, table.starts[1:-1])]
    running = np.concatenate([part / part[-1] for part in sums])
    ranges = np.column_stack([table.starts[table.ship_kinds], table.starts[table.ship_kinds + 1]])
    margin = int(not rules.touching)
    work = _deal_weighted(grids, ranges, table.boxes, running, margin, float(contact), state)
    return None if work < 0 else (grids.reshape(count, rules.cells), work)


def deal_grids(count: int, rules: Rules, state: NDArray[np.uint64]) -> NDArray[np.int8]:
    """Random maps as [map, cell] ship indices, with WATER elsewhere. Advances `state`."""
    grids = _blank(count, rules, state)
    fleet = np.array(rules.fleet)
    order = (-fleet).argsort(kind="stable")
    uniform = rules.placement == "uniform"
    if not _deal_many(grids, fleet, order, int(not rules.touching), uniform, state):
        raise BattleshipError(
            f"The fleet {list(rules.fleet)} is too crowded for {rules.placement} placement on a "
            f"{rules.width}x{rules.height} board. Use a larger board or fewer ships."
        )
    return grids.reshape(count, rules.cells)


def to_boards(grids: NDArray[np.int8], rules: Rules) -> list[Board]:
    """The maps that `deal_grids` gives, as boards."""
    count = len(grids)
    columns = []
    for index, length in enumerate(rules.fleet):
        cells = np.nonzero(grids == index)[1].reshape(count, length)
        y, x = np.divmod(cells[:, 0], rules.width)
        spots = zip(
            x.tolist(), y.tolist(), (cells[:, -1] // rules.width == y).tolist(), strict=True
        )
        columns.append([Ship(u, v, length, lying) for u, v, lying in spots])
    return [Board(ships, rules) for ships in zip(*columns, strict=True)]


def to_grids(boards: Sequence[Board]) -> NDArray[np.int8]:
    """Maps in the form that `deal_grids` gives."""
    rules = boards[0].rules
    grids = np.full((len(boards), rules.cells), WATER, dtype=np.int8)
    for grid, board in zip(grids, boards, strict=True):
        for index, ship in enumerate(board.ships):
            grid[[x + rules.width * y for x, y in ship.cells]] = index
    return grids


def in_contact(grids: NDArray[np.int8], rules: Rules) -> NDArray[np.bool_]:
    """Whether two ships touch in each map, at a side or a corner."""
    ships = grids.reshape(-1, rules.height, rules.width)
    below, above = ships[:, :-1], ships[:, 1:]
    pairs = [(ships[..., 1:], ships[..., :-1]), (below, above)]
    pairs += [(below[..., 1:], above[..., :-1]), (below[..., :-1], above[..., 1:])]
    meetings = [((a != b) & (a != WATER) & (b != WATER)).any(axis=(1, 2)) for a, b in pairs]
    return np.logical_or.reduce(meetings)
