"""Weighted random layouts that fit a history, under the placement that deals the maps.

A *draw* follows the fast estimate: it picks an explanation of the hits, and puts each hidden ship
on any spot that the explanation leaves free. If no two hidden ships clash, its weight is in
proportion to the chance that the placement deals it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from battleship.belief.estimate import Estimate
from battleship.belief.placements import (
    Bits,
    Floats,
    Ints,
    Placements,
    Position,
    bit,
    lowest,
    sequential_weights,
    unsigned,
    without_lowest,
)
from battleship.support.jit import kernel
from battleship.support.seeds import random_below

FINE = 2**31  # the steps of a uniform number


class Proposal(NamedTuple):
    """What the draws for one position are made from. A layout's columns go in dealing order."""

    explanations: Ints
    running: Floats  # [explanation] the running total of their layouts
    spots: NDArray[np.uint32]  # the placements open to hidden ships, kind by kind
    starts: Ints  # [kind] where each kind begins among them
    hidden_ships: float  # the number to expect
    fixed: NDArray[np.int8]  # [placement] the column of the named ship that it would be, or -1
    columns: Ints  # [kind, twin] those of the ships without a name come first


@kernel
def uniform(state: Bits) -> float:
    """A random number in [0, 1)."""
    return random_below(state, np.int64(FINE)) / FINE  # type: ignore[arg-type]


@kernel
def named_cells(table: Placements, position: Position) -> Ints:
    """For each ship, a cell whose result named it, or -1."""
    cells, names = np.full(len(table.ship_kinds), -1), position[2]
    for cell in range(len(names)):
        if names[cell] >= 0:
            cells[names[cell]] = cell
    return cells


@kernel
def propose(table: Placements, position: Position, found: Estimate) -> Proposal:
    """Get ready to draw from an estimate."""
    words, counts, ship_kinds = table.words, table.counts, table.ship_kinds
    spots, starts = np.empty(len(table.kinds), np.uint32), np.zeros(len(words), dtype=np.int64)
    count, hidden_ships = 0, 0.0
    for kind in range(len(counts)):
        for word in range(words[kind], words[kind + 1]):
            rest = found.hidden[word]
            while rest:
                spots[unsigned(count)] = spot = unsigned(64 * word + lowest(rest))
                hidden_ships += found.chances[spot]
                rest, count = without_lowest(rest), count + 1
        starts[kind + 1] = count
    running, total = np.empty(len(found.layouts)), 0.0
    for row in range(len(running)):
        running[row] = total = total + found.layouts[row]
    named_at, fixed = named_cells(table, position), np.full(len(spots), -1, np.int8)
    column, columns = 0, np.empty((len(counts), len(ship_kinds)), np.int64)
    for kind in range(len(counts)):
        front, back = 0, counts[kind] - 1
        for ship in range(len(ship_kinds)):
            if ship_kinds[ship] == kind and named_at[ship] < 0:
                columns[kind, front], front, column = column, front + 1, column + 1
            elif ship_kinds[ship] == kind:
                for word in range(words[kind], words[kind + 1]):
                    rest = table.through[named_at[ship], word]
                    while rest:
                        fixed[64 * word + lowest(rest)] = column
                        rest = without_lowest(rest)
                columns[kind, back], back, column = column, back - 1, column + 1
    return Proposal(found.explanations, running, spots, starts, hidden_ships, fixed, columns)


@kernel
def _put_in_order(table: Placements, proposal: Proposal, layouts: Ints, state: Bits) -> None:
    """Sort each layout's ships as they were dealt, shuffling twins that no result tells apart."""
    kinds, fixed, columns = table.kinds, proposal.fixed, proposal.columns
    ships, filled = np.empty(layouts.shape[1], np.int64), np.empty(len(columns), np.int64)
    for row in range(len(layouts)):
        for kind in range(len(filled)):
            filled[kind] = 0
        for ship in range(len(ships)):
            ships[ship] = layouts[row, ship]
        for ship in range(len(ships)):
            spot = ships[ship]
            column, kind = fixed[unsigned(spot)], kinds[unsigned(spot)]
            if column < 0:
                twins = filled[kind]
                column = columns[kind, random_below(state, twins + 1) if twins else 0]
                layouts[row, unsigned(columns[kind, twins])] = layouts[row, unsigned(column)]
                filled[kind] += 1
            layouts[row, unsigned(column)] = spot


@kernel
def draw(
    table: Placements, proposal: Proposal, sequential: bool, count: int | np.int64, state: Bits
) -> tuple[Ints, Ints, Floats]:
    """`count` draws, indexed [draw, ship]: the layouts, those that clash, and the layouts' weights.

    Some explanation must have a layout.
    """
    counts, kinds, conflicts = table.counts, table.kinds, table.conflicts
    explanations, running, spots, starts = proposal[:4]
    fleet, left = len(table.ship_kinds), np.empty(len(counts), dtype=np.int64)
    drawn, ships = np.empty((count, fleet), dtype=np.int64), np.empty(fleet, dtype=np.uint32)
    good, bad = 0, count
    for _ in range(count):
        row, span = 0, len(running)
        drawn_at = uniform(state) * running[span - 1]
        while span > 1:  # a binary search with no branch to mispredict
            half = span >> 1
            row, span = row + half * (running[unsigned(row + half - 1)] <= drawn_at), span - half
        for kind in range(len(counts)):
            left[kind] = counts[kind]
        struck = 0
        while struck < fleet and explanations[unsigned(row), unsigned(struck)] >= 0:
            spot = ships[unsigned(struck)] = np.uint32(
                explanations[unsigned(row), unsigned(struck)]
            )
            left[unsigned(kinds[spot])] -= 1
            struck += 1
        placed, clash = struck, np.uint64(0)
        for kind in range(len(counts)):
            first, size, end = starts[kind], starts[kind + 1] - starts[kind], placed + left[kind]
            while placed < end:
                spot = spots[unsigned(first + random_below(state, size))]
                word, blocked, crossed = unsigned(spot >> 6), np.uint64(0), np.uint64(0)
                for other in range(placed):
                    there = conflicts[ships[other], word] & bit(spot)
                    blocked |= there * np.uint64((other < struck) | (ships[other] == spot))
                    crossed |= there
                if not blocked:
                    ships[unsigned(placed)], placed, clash = spot, placed + 1, clash | crossed
        good, bad = good + (clash == 0), bad - (clash != 0)
        index = unsigned(bad if clash else good - 1)
        for ship in range(fleet):
            drawn[index, ship] = ships[ship]
    layouts = drawn[:good]
    if not sequential:
        return layouts, drawn[good:], np.ones(good)
    _put_in_order(table, proposal, layouts, state)
    return layouts, drawn[good:], sequential_weights(table, layouts)
