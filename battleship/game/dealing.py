"""Dealing random maps, in the compact form of grids."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from battleship.game.board import Board
from battleship.game.rules import Rules
from battleship.game.spots import Floats, Grids, Ints, boards_at, spots, spots_of
from battleship.support.errors import BattleshipError
from battleship.support.jit import kernel
from battleship.support.seeds import random_below

State = NDArray[np.uint64]  # from `random_state`

WATER = -1
ATTEMPTS = 2_000_000  # ships put down for one map before the fleet counts as too crowded
GRAIN = 1 << 26  # two draws of this many steps make a random fraction


@kernel
def _is_free(grid: Grids, box: tuple[int, int, int, int], margin: int | np.int64) -> bool:
    x, y, wide, tall = box
    for v in range(max(y - margin, 0), min(y + tall + margin, grid.shape[0])):
        for u in range(max(x - margin, 0), min(x + wide + margin, grid.shape[1])):
            if grid[v, u] != WATER:
                return False
    return True


@kernel
def _box(boxes: Ints, spot: int) -> tuple[int, int, int, int]:
    return boxes[spot, 0], boxes[spot, 1], boxes[spot, 2], boxes[spot, 3]


@kernel
def _fraction(state: State) -> float:
    return (random_below(state, GRAIN) + random_below(state, GRAIN) / GRAIN) / GRAIN


@kernel
def _deal(
    grids: Grids,
    ships: Ints,
    boxes: Ints,
    running: Floats | None,
    margin: int,
    contact: float,
    sequential: bool,
    state: State,
) -> int:
    """Fill [map, y, x] grids, and return the ships put down; or -1 if one map takes too many.

    A row of `ships` is a ship's index and its range of `boxes`. It draws from them evenly, or by
    weights that add up in `running` to 1. A clash redraws that ship if `sequential`, and otherwise
    the whole fleet. So does a first touch, but for the chance `contact`.
    """
    work = 0
    for grid in grids:
        placed, touched, give_up = 0, False, work + ATTEMPTS
        while placed < len(ships):
            if placed == 0:
                grid[:] = WATER
                touched = contact >= 1
            work += 1
            if work > give_up:
                return -1
            first, end = ships[placed, 1], ships[placed, 2]
            if running is None:
                box = _box(boxes, first + random_below(state, end - first))
            else:
                low, high, mark = first, end - 1, _fraction(state)
                while low < high:
                    middle = (low + high) // 2
                    low, high = (middle + 1, high) if running[middle] <= mark else (low, middle)
                box = _box(boxes, low)
            fits = _is_free(grid, box, margin)
            if sequential and not fits:
                free = first
                while free < end and not _is_free(grid, _box(boxes, free), margin):
                    free += 1
                while free < end and not fits:
                    box = _box(boxes, first + random_below(state, end - first))
                    fits = _is_free(grid, box, margin)
            if fits and not touched and not _is_free(grid, box, np.int64(1)):
                fits = touched = _fraction(state) < contact
            if fits:
                x, y, wide, tall = box
                grid[y : y + tall, x : x + wide] = ships[placed, 0]
            placed = placed + 1 if fits else 0
    return work


def _blank(count: int, rules: Rules, state: State) -> Grids:
    if not isinstance(state, np.ndarray) or (state.dtype, state.shape) != (np.uint64, (1,)):
        raise BattleshipError(f"Maps are dealt from a `random_state`, not from {state!r:.60}.")
    return np.empty((count, rules.height, rules.width), dtype=np.int8)


def deal_weighted(
    count: int, rules: Rules, weights: Floats, contact: float, state: State
) -> tuple[Grids, int] | None:
    """Maps by the product of their spots' weights, and the work done; None if none turns up."""
    grids, table = _blank(count, rules, state), spots(rules)
    sums = [part.cumsum() for part in np.split(weights, table.starts[1:-1])]
    running = np.concatenate([part / part[-1] for part in sums])
    kinds, margin = table.ship_kinds, int(not rules.touching)
    ships = np.column_stack([range(len(kinds)), table.starts[kinds], table.starts[kinds + 1]])
    work = _deal(grids, ships, table.boxes, running, margin, float(contact), False, state)
    return None if work < 0 else (grids.reshape(count, rules.cells), work)


@lru_cache(maxsize=16)
def _even_choices(rules: Rules) -> tuple[Ints, Ints]:
    """The ships, longest first, and their boxes, in the order that seeded maps rest on.

    That is row by row, lying and then upright. A single cell counts as both.
    """
    table, ships, boxes = spots(rules), [], list[list[int]]()
    for ship in table.ship_kinds.argsort(kind="stable"):
        own = table.boxes[table.kinds == table.ship_kinds[ship]].tolist()
        upright = sorted((box for box in own if box[2] == 1), key=lambda box: box[1])
        choices = [box for box in own if box[3] == 1] + upright
        ships.append((ship, len(boxes), len(boxes) + len(choices)))
        boxes += choices
    return np.array(ships, dtype=np.int64), np.array(boxes, dtype=np.int64)


def deal_grids(count: int, rules: Rules, state: State) -> Grids:
    """Random maps as [map, cell] ship indices, with WATER elsewhere. Advances `state`."""
    grids, (ships, boxes) = _blank(count, rules, state), _even_choices(rules)
    margin, sequential = int(not rules.touching), rules.placement == "sequential"
    if _deal(grids, ships, boxes, None, margin, 1.0, sequential, state) < 0:
        raise BattleshipError(
            f"The fleet {list(rules.fleet)} is too crowded for {rules.placement} placement on a "
            f"{rules.width}x{rules.height} board. Use a larger board or fewer ships."
        )
    return grids.reshape(count, rules.cells)


def to_boards(grids: Grids, rules: Rules) -> list[Board]:
    """The maps that `deal_grids` gives, as boards."""
    return boards_at(spots_of(grids, rules), rules)


def grids_at(fleets: Ints, rules: Rules) -> Grids:
    """The maps whose [map, ship] lie on these spots, in the form that `deal_grids` gives."""
    grids = np.full((len(fleets), rules.cells + 1), WATER, dtype=np.int8)  # the last is padding
    for ship, column in enumerate(fleets.T):
        np.put_along_axis(grids, spots(rules).cells[column], ship, axis=1)
    return grids[:, :-1].copy()


def to_grids(boards: Sequence[Board]) -> Grids:
    """Maps in the form that `deal_grids` gives."""
    rules = boards[0].rules
    grids = np.full((len(boards), rules.cells), WATER, dtype=np.int8)
    for grid, board in zip(grids, boards, strict=True):
        for index, ship in enumerate(board.ships):
            grid[[x + rules.width * y for x, y in ship.cells]] = index
    return grids


def in_contact(grids: Grids, rules: Rules) -> NDArray[np.bool_]:
    """Whether two ships touch in each map, at a side or a corner."""
    ships = grids.reshape(-1, rules.height, rules.width)
    below, above = ships[:, :-1], ships[:, 1:]
    pairs = [(ships[..., 1:], ships[..., :-1]), (below, above)]
    pairs += [(below[..., 1:], above[..., :-1]), (below[..., :-1], above[..., 1:])]
    meetings = [((a != b) & (a != WATER) & (b != WATER)).any(axis=(1, 2)) for a, b in pairs]
    return np.logical_or.reduce(meetings)
