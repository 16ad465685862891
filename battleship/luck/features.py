"""A position summed up in a few dozen numbers, from the fast posterior. The value reads these."""

import numpy as np
from numpy.typing import NDArray

from battleship.belief.estimate import Estimate, full_estimate
from battleship.belief.placements import (
    HITS,
    NAMED,
    Floats,
    Ints,
    Placements,
    Position,
    unsigned,
)
from battleship.game.rules import HIT, MISS, SINK, UNKNOWN, Rules
from battleship.luck.chances import first_sink
from battleship.search.hunting import Cover, cover_of, hit_chances_of
from battleship.search.lattices import Memo, lattice, lattice_memo
from battleship.support.jit import kernel

Features = NDArray[np.float32]

OVERALL, PER_KIND = 20, 11  # the first feature is 1, and all are 0 once the game is won
NEGLIGIBLE = 0.03  # a kind that is less likely than this to be the shortest hidden gets no lattice
LAST = np.iinfo(np.int16).max  # a time after every shot


def count_features(rules: Rules) -> int:
    """How many numbers describe a position."""
    return OVERALL + PER_KIND * len(set(rules.fleet))


@kernel
def _describe_kinds(table: Placements, cover: Cover, memo: Memo, out: Features) -> float:
    """Describe each kind's ships, and return the chance that none is hidden."""
    maps, sums = cover.hidden, cover.sums
    cells, none_shorter = maps.shape[1], 1.0
    for kind in range(len(maps) - 1, -1, -1):
        at, hidden, wounded = OVERALL + PER_KIND * kind, sums[kind, 0, 0], sums[kind, 1, 0]
        out[at], out[at + 1], out[at + 2] = hidden, wounded, wounded - sums[kind, 1, 1]
        if hidden < 1e-9:
            continue
        row, peak, crowding = unsigned(kind), 0.0, 0.0
        for cell in range(cells):
            peak, crowding = max(peak, maps[row, cell]), crowding + maps[row, cell] ** 2
        spots = hidden * hidden / sums[kind, 0, 1] / cells  # the effective number, for each cell
        area = (hidden * table.lengths[kind]) ** 2 / crowding / cells
        out[at + 3], out[at + 4] = hidden * spots, hidden * np.sqrt(spots)
        out[at + 5], out[at + 6] = hidden * area, 3 * hidden * hidden / peak / cells
        out[at + 7] = shortest = none_shorter * min(hidden, 1.0)
        none_shorter *= max(1 - hidden, 0.0)
        if shortest <= NEGLIGIBLE:
            continue
        shares, size, caught = lattice(table, cover.spots, kind, memo), 0.0, 0.0
        for cell in range(cells):
            size, caught = size + shares[cell], caught + shares[cell] * maps[row, cell]
        size, caught = 4 * size / cells, caught / hidden
        out[at + 8], out[at + 9] = shortest * size, shortest * caught
        out[at + 10] = shortest * size / caught
    return none_shorter


@kernel
def _describe_cells(cover: Cover, out: Features) -> None:
    """The shape of the cells' chances, and what the likeliest cell holds."""
    struck, sinking, chances = cover.wounded, cover.sinking, hit_chances_of(cover)
    cells, best, first, second, third = len(chances), 0, 0.0, 0.0, 0.0
    mass = peak = squares = doubt = reach = sinks = live = spread = width = 0.0
    for cell in range(cells):
        wounded, chance = min(struck[cell], 1.0), min(chances[cell], 1.0)
        if chance > first:
            best = cell
        third = max(third, min(second, chance))
        second, first = max(second, min(first, chance)), max(first, chance)
        mass, peak, squares = mass + wounded, max(peak, wounded), squares + wounded**2
        doubt, reach = doubt + wounded * (1 - wounded), reach + np.sqrt(wounded) - wounded
        sinks, live = sinks + sinking[cell], live + (chance > 0)
        spread, width = spread + chance * (1 - chance), width + np.sqrt(chance) - chance
    out[0], out[1], out[2], out[3], out[4] = first, second, third, struck[best], sinking[best]
    out[5], out[6], out[7], out[8], out[9] = mass / 3, peak, squares / 2, doubt / 2, reach / 3
    out[10], out[11], out[12], out[13] = sinks, live / cells, 7 * spread / cells, 4 * width / cells
    out[14] = np.log1p(spread) / 2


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
        out[0], out[1] = 1.0, 1 - struck / fleet_cells
        out[2] = _describe_kinds(table, cover, memo, out)
        out[3] = np.log1p(found.total) / (2 * len(table.ship_kinds))
        out[4] = 1 / np.sqrt(max(found.total, 1.0))
        _describe_cells(cover, out[5:])
    return found, cover


@kernel
def describe_outcomes(
    table: Placements, arrays: Position, cells: Ints, chances: Floats, out: Features
) -> None:
    """The features after each outcome that has a chance, into zeros indexed [row, outcome]."""
    sink, memo = first_sink(table), lattice_memo(table)
    for row, cell in enumerate(cells):
        position = results, times, names = arrays[0][row], arrays[1][row], arrays[2][row]
        if results[cell] != UNKNOWN:
            describe(table, position, memo, out[row, 0])
            continue
        for outcome in range(chances.shape[1]):
            if chances[row, outcome] or not outcome:
                results[cell] = SINK if outcome >= sink else HIT if outcome else MISS
                named = table.sinks == HITS or (table.sinks == NAMED and outcome >= sink)
                ship = outcome - (sink if outcome >= sink else 1)
                times[cell], names[cell] = LAST, ship if named else -1
                describe(table, position, memo, out[row, outcome])
        results[cell], times[cell], names[cell] = UNKNOWN, 0, -1
