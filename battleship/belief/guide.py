"""Rough weights that steer random layouts towards the likely ones."""

from typing import NamedTuple

import numpy as np

from battleship.belief.balance import balance
from battleship.belief.explanations import untouched
from battleship.belief.placements import (
    Bits,
    Floats,
    Placements,
    Position,
    bit,
    lowest,
    without_lowest,
)
from battleship.support.jit import kernel

MOST_BLOCKED = 6.0  # keeps products over a whole fleet within a float's range


class Guide(NamedTuple):
    """The product of a layout's `plain` weights is in proportion to that of its `prior` ones."""

    prior: Floats  # [placement] positive
    rough: Floats  # [placement] about its chance, allowing for the room that it takes from others
    plain: Floats  # [placement] the same without that allowance
    usual: Floats  # [kind] the mean `plain` weight of a hidden placement
    clashes: Floats  # [kind, kind] the chance that two hidden ships conflict, if put down blindly


@kernel
def make_guide(table: Placements, position: Position, allowed: Bits, prior: Floats) -> Guide:
    """Balance the placements, charge each for the hidden ships that it blocks, and rebalance."""
    counts, kinds, conflicts = table.counts, table.kinds, table.conflicts
    hidden, charges = untouched(table, position, allowed), prior.copy()
    first = balance(table, position, allowed, charges)
    mass, rooms, usual = np.zeros(len(counts)), np.zeros(len(counts)), np.zeros(len(counts))
    clashes = np.zeros((len(counts), len(counts)))
    for spot, kind in enumerate(kinds):
        if first[spot] > 0:
            own, blocked = first[spot] * ((hidden[spot >> 6] & bit(spot)) != 0), 0.0
            for word in range(len(hidden)):
                rest, other, total = conflicts[spot, word] & hidden[word], kinds[64 * word], 0.0
                while rest:
                    total += first[64 * word + lowest(rest)]
                    rest = without_lowest(rest)
                blocked += total * (1 - (other == kind) / counts[kind])
                clashes[kind, other] += own * total
            charges[spot] *= np.exp(-min(blocked, MOST_BLOCKED))
            mass[kind] += own
    rough, plain = balance(table, position, allowed, charges), np.zeros(len(kinds))
    for spot, kind in enumerate(kinds):
        plain[spot] = rough[spot] * prior[spot] / charges[spot]
        if hidden[spot >> 6] & bit(spot):
            rooms[kind] += 1
            usual[kind] += (plain[spot] - usual[kind]) / rooms[kind]
    for kind in range(len(counts)):
        for other in range(len(counts)):
            clashes[kind, other] /= max(mass[kind] * mass[other], 1e-200)
    return Guide(prior, rough, plain, usual, clashes)
