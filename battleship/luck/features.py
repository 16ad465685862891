"""A position summed up in a few dozen numbers, from the fast posterior. The value reads these.

Their order and their scales, which bring each to about the range 0 to 1, are those that the stored
values learned with.
"""

import numpy as np
from numpy.typing import NDArray

from battleship.belief.estimate import Estimate, full_estimate
from battleship.belief.placements import Floats, Placements, Position, unsigned
from battleship.game.rules import HIT, Rules
from battleship.luck.chances import keep_possible
from battleship.search.hunting import (
    HIDDEN_SHIPS,
    HIDDEN_SQUARES,
    WOUNDED_SHIPS,
    WOUNDED_SQUARES,
    Cover,
    Memo,
    add_features,
    cover_of,
    hit_chances_of,
    lattice,
    lattice_memo,
)
from battleship.support.jit import kernel

Features = NDArray[np.float32]

OVERALL, PER_KIND = 20, 11  # the first feature is 1, and all are 0 once the game is won
NEGLIGIBLE = 0.03  # a kind that is less likely than this to be the shortest hidden gets no lattice


def count_features(rules: Rules) -> int:
    """How many numbers describe a position."""
    return OVERALL + PER_KIND * len(set(rules.fleet))


@kernel
def _describe_kinds(table: Placements, cover: Cover, memo: Memo, out: Features) -> float:
    """Describe each kind's ships, and return the chance that none is hidden."""
    maps, totals = cover.hidden, cover.totals
    cells, none_shorter = maps.shape[1], 1.0
    for kind in range(len(maps) - 1, -1, -1):
        hidden, wounded = totals[kind, HIDDEN_SHIPS], totals[kind, WOUNDED_SHIPS]
        doubt = wounded - totals[kind, WOUNDED_SQUARES]  # 0 if it is known where they lie
        at = add_features(out, OVERALL + PER_KIND * kind, (hidden, wounded, doubt))
        if hidden < 1e-9:
            continue
        row, peak, squares = unsigned(kind), 0.0, 0.0
        for cell in range(cells):
            peak = max(peak, maps[row, cell])
            squares += maps[row, cell] ** 2
        # A squared sum over a sum of squares is an effective number: of placements, and of cells.
        room = hidden * hidden / totals[kind, HIDDEN_SQUARES] / cells
        area = (hidden * table.lengths[kind]) ** 2 / squares / cells
        tries = 3 * hidden * hidden / peak / cells  # about the shots that finding them takes
        shortest = none_shorter * min(hidden, 1.0)  # the chance that no shorter ship is hidden too
        none_shorter *= max(1 - hidden, 0.0)
        spread = (hidden * room, hidden * np.sqrt(room), hidden * area, tries, shortest)
        at = add_features(out, at, spread)
        if shortest <= NEGLIGIBLE:
            continue
        shares, size, caught = lattice(table, cover.spots, kind, memo), 0.0, 0.0
        for cell in range(cells):
            size += shares[cell]
            caught += shares[cell] * maps[row, cell]
        size, caught = 4 * size / cells, caught / hidden  # the lattice's cells; those under a ship
        add_features(out, at, (shortest * size, shortest * caught, shortest * size / caught))
    return none_shorter


@kernel
def _describe_cells(cover: Cover) -> tuple[float, ...]:
    """The shape of the cells' chances, and what the likeliest cell holds."""
    chances, best, first, second, third = hit_chances_of(cover), 0, 0.0, 0.0, 0.0
    mass = peak = squares = doubt = reach = 0.0  # of the chances of a wounded ship
    sinks = live = variance = width = 0.0  # of the chances of a sink, and of any ship
    cells = len(chances)
    for cell in range(cells):
        wounded, chance = min(cover.wounded[cell], 1.0), min(chances[cell], 1.0)
        if chance > first:
            best = cell
        third = max(third, min(second, chance))
        second = max(second, min(first, chance))
        first = max(first, chance)
        mass += wounded
        peak = max(peak, wounded)
        squares += wounded**2
        doubt += wounded * (1 - wounded)
        reach = reach + np.sqrt(wounded) - wounded  # large where many cells have a small chance
        sinks += cover.sinking[cell]
        live += chance > 0
        variance += chance * (1 - chance)
        width = width + np.sqrt(chance) - chance
    of_best = (first, second, third, cover.wounded[best], cover.sinking[best])
    of_wounded = (mass / 3, peak, squares / 2, doubt / 2, reach / 3, sinks)
    of_all = (live / cells, 7 * variance / cells, 4 * width / cells, np.log1p(variance) / 2)
    return of_best + of_wounded + of_all


@kernel
def describe(
    table: Placements, position: Position, memo: Memo, out: Features
) -> tuple[Estimate, Cover]:
    """Fill in a row of zeros, and return what it was made from."""
    found = full_estimate(table, position, None, np.bool_(True))
    cover, fleet_cells, struck = cover_of(table, position, found.chances), 0, 0
    for kind in table.ship_kinds:
        fleet_cells += table.lengths[kind]
    for cell in range(len(position[0])):
        struck += position[0][cell] >= HIT
    if struck < fleet_cells:
        unstruck = 1 - struck / fleet_cells
        none_hidden = _describe_kinds(table, cover, memo, out)
        many_layouts = np.log1p(found.total) / (2 * len(table.ship_kinds))
        few_layouts = 1 / np.sqrt(max(found.total, 1.0))
        at = add_features(out, 0, (1.0, unstruck, none_hidden, many_layouts, few_layouts))
        add_features(out, at, _describe_cells(cover))
    return found, cover


@kernel
def describe_each(table: Placements, positions: Position, out: Features, estimates: Floats) -> None:
    """`describe` for each row. If `estimates` has rows, they get the chances of the placements."""
    (results, times, names), memo = positions, lattice_memo(table)
    for row in range(len(out)):
        found, _ = describe(table, (results[row], times[row], names[row]), memo, out[row])
        if len(estimates):
            keep_possible(found, estimates[row])
