"""Dealing random maps."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from battleship.game.board import Board, Ship
from battleship.game.rules import CONTEST, Rules, RulesLike, as_rules, is_whole
from battleship.support.errors import BattleshipError
from battleship.support.jit import kernel
from battleship.support.seeds import random_below, random_state

WATER = -1
ATTEMPTS = 2_000_000  # ships put down for one map before the fleet counts as too crowded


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


def deal_grids(count: int, rules: Rules, state: NDArray[np.uint64]) -> NDArray[np.int8]:
    """Random maps as [map, cell] ship indices, with WATER elsewhere. Advances `state`."""
    if not isinstance(state, np.ndarray) or (state.dtype, state.shape) != (np.uint64, (1,)):
        raise BattleshipError(f"Maps are dealt from a `random_state`, not from {state!r:.60}.")
    grids = np.empty((count, rules.height, rules.width), dtype=np.int8)
    fleet = np.array(rules.fleet)
    order = (-fleet).argsort(kind="stable")
    uniform = rules.placement == "uniform"
    if not _deal_many(grids, fleet, order, int(not rules.touching), uniform, state):
        raise BattleshipError(
            f"The fleet {list(rules.fleet)} is too crowded for {rules.placement} placement on a "
            f"{rules.width}x{rules.height} board. Use a larger board or fewer ships."
        )
    return grids.reshape(count, rules.cells)


def generate_maps(
    count: int, seed: int = 0, rules: RulesLike = CONTEST, stream: str = "maps"
) -> list[Board]:
    """Seeded random maps. Each `stream` is independent, and a longer list extends a shorter one."""
    if not is_whole(count) or count < 1:
        raise BattleshipError(f"The number of maps must be 1 or more, not {count!r}.")
    rules = as_rules(rules)
    grids = deal_grids(count, rules, random_state(stream, seed))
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
