"""Weighted random layouts that fit a history, under the placement that deals the maps.

A *draw* picks an explanation of the hits, and puts each hidden ship on any spot that the
explanation leaves free. Its weight is 0 if two hidden ships clash, and otherwise in proportion to
the chance that the placement deals it. Ships are held in *seats*, in the order of dealing.
"""

from typing import NamedTuple

import numpy as np

from battleship.belief.explanations import explain, untouched
from battleship.belief.placements import (
    Bits,
    Floats,
    Ints,
    Placements,
    Position,
    admissible,
    bit,
    lowest,
    popcount,
    without_lowest,
)
from battleship.support.jit import kernel
from battleship.support.seeds import random_below

EXPLANATIONS = 3000  # with more than this many, a sample stands in for them
FINE = 2**31  # the steps of a uniform number


class Dealer(NamedTuple):
    """How the rules deal a map, and how much drawing it takes to imitate that."""

    sequential: bool
    seats: Ints  # [ship]
    kinds: Ints  # [seat]
    spots: Ints  # [kind] its placements on an empty board
    hits_name: bool  # whether a hit names its ship
    sinks_name: bool
    silent: bool
    fit: float  # the share of draws on an empty board in which no ships clash
    burn_in: int  # see `chances._anchor`


class Proposal(NamedTuple):
    """What the draws for one position are made from."""

    complete: bool  # whether every explanation is here
    seated: Ints  # [explanation, seat] a placement, or -1 for a hidden ship
    free: Bits  # [explanation] the placements left to hidden ships
    room: Ints  # [explanation, kind] their number
    running: Floats  # [explanation] the running total of the explanations' weights
    hidden: Ints  # the untouched placements, kind by kind
    starts: Ints  # [kind] where each kind begins among them
    named: Ints  # [seat] 1 once a result has named its ship


@kernel
def uniform(state: Bits) -> float:
    """A random number in [0, 1)."""
    return random_below(state, np.int64(FINE)) / FINE  # type: ignore[arg-type]


@kernel
def _seat(
    table: Placements, dealer: Dealer, position: Position, found: Ints, named: Ints, seated: Ints
) -> bool:
    """Seat one explanation's ships. False if it goes against the names that results gave."""
    names = position[2]
    for seat in range(len(seated)):
        seated[seat] = -1
    for spot in found:
        if spot < 0:
            break
        kind, name, seat = table.kinds[spot], -1, 0
        for step in range(table.lengths[kind]):
            here = names[table.cells[spot, step]]
            if here >= 0:
                if 0 <= name != here:
                    return False
                name = here
        if name >= 0:
            seat = dealer.seats[name]
        else:
            while seat < len(seated) and (
                dealer.kinds[seat] != kind or named[seat] or seated[seat] >= 0
            ):
                seat += 1
        if seat == len(seated) or seated[seat] >= 0 or dealer.kinds[seat] != kind:
            return False
        seated[seat] = spot
    return True


@kernel
def propose(table: Placements, dealer: Dealer, position: Position) -> Proposal:
    """Weigh each explanation by its draws, so that all layouts are drawn equally often."""
    words, conflicts, ships = table.words, table.conflicts, len(dealer.seats)
    allowed, limit = admissible(table, position), np.int64(EXPLANATIONS)
    spots = untouched(table, position, allowed)
    found, ways, complete = explain(table, position, allowed, limit, np.bool_(False))
    if not complete:
        found, ways, _ = explain(table, position, allowed, limit, np.bool_(True))
    named = np.zeros(ships, dtype=np.int64)
    for name in position[2]:
        if name >= 0:
            named[dealer.seats[name]] = 1
    hidden, starts = np.empty(len(table.kinds), np.int64), np.zeros(len(words), dtype=np.int64)
    count = 0
    for kind in range(len(words) - 1):
        for word in range(words[kind], words[kind + 1]):
            rest = spots[word]
            while rest:
                hidden[count] = 64 * word + lowest(rest)
                rest, count = without_lowest(rest), count + 1
        starts[kind + 1] = count
    seated, running = np.empty((len(found), ships), dtype=np.int64), np.empty(len(found))
    free = np.empty((len(found), len(spots)), dtype=np.uint64)
    room = np.zeros((len(found), len(words) - 1), dtype=np.int64)
    total = 0.0
    for row in range(len(found)):
        weight = ways[row] * _seat(table, dealer, position, found[row], named, seated[row])
        for word in range(len(spots)):
            rest = spots[word]
            for seat in range(ships):
                if seated[row, seat] >= 0:
                    rest &= ~conflicts[seated[row, seat], word]
            free[row, word] = rest
            room[row, table.kinds[64 * word]] += popcount(rest)
        twins = 0  # hidden twins come in every order, which counts each layout that many times
        for seat in range(ships):
            if seat and dealer.kinds[seat] != dealer.kinds[seat - 1]:
                twins = 0
            if seated[row, seat] < 0:
                twins += 1
                weight *= room[row, dealer.kinds[seat]] / twins
        total += weight
        running[row] = total
    return Proposal(complete, seated, free, room, running, hidden, starts, named)


@kernel
def draw(
    table: Placements, dealer: Dealer, proposal: Proposal, count: int, state: Bits
) -> tuple[Ints, Floats]:
    """`count` layouts, indexed [draw, seat], and their weights. Some explanation must have weight.

    Sequential placement deals a layout with the chance 1 / (n1 * n2 * ...), where each n counts the
    spots that a ship had left. A dead end starts the map afresh, which scales all chances alike.
    """
    words, conflicts, kinds, spots = table.words, table.conflicts, dealer.kinds, dealer.spots
    _, seated, free, _, running, hidden, starts, named = proposal
    ships = len(kinds)
    layouts, weights = np.empty((count, ships), dtype=np.int64), np.zeros(count)
    for index in range(count):
        row, last = 0, len(running) - 1
        mark = uniform(state) * running[last] if last else 0.0
        while row < last:
            middle = (row + last) // 2
            row, last = (middle + 1, last) if running[middle] <= mark else (row, middle)
        clash = np.uint64(0)
        for seat in range(ships):
            spot, first = seated[row, seat], starts[kinds[seat]]
            if spot < 0:
                while spot < 0 or not free[row, spot >> 6] & bit(spot):
                    spot = hidden[first + random_below(state, starts[kinds[seat] + 1] - first)]
                for other in range(seat):
                    clash |= conflicts[layouts[index, other], spot >> 6] & bit(spot)
            layouts[index, seat] = spot
        if clash:
            continue
        weight = 1.0
        if dealer.sequential:
            for seat in range(1, ships):  # shuffle the twins that no result has told apart
                other, loose = seat - 1, 1
                pick = seat
                while other >= 0 and kinds[other] == kinds[seat] and not named[seat]:
                    if not named[other]:
                        loose += 1
                        pick = other if random_below(state, loose) == 0 else pick
                    other -= 1
                spot = layouts[index, pick]
                layouts[index, pick] = layouts[index, seat]
                layouts[index, seat] = spot
            for seat in range(1, ships):
                kind = kinds[seat]
                left = spots[kind]
                for word in range(words[kind], words[kind + 1]):
                    taken = np.uint64(0)
                    for other in range(seat):
                        taken |= conflicts[np.uint64(layouts[index, other]), np.uint64(word)]
                    left -= popcount(taken)
                weight *= spots[kind] / left
        weights[index] = weight
    return layouts, weights
