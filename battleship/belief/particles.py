"""Random layouts that fit a history, grown a ship at a time by sequential Monte Carlo.

A *particle* is part of a layout. All particles cover the hits one by one, and then place the hidden
ships. Whenever a few of them hold most of the weight, copies of those replace the rest.

A weight includes the particle's *promise*: a guess at what its missing ships will add. The guess
cancels in the end, so a poor one costs precision alone.
"""

from math import exp, factorial, log
from typing import NamedTuple

import numpy as np

from battleship.belief.guide import Guide
from battleship.belief.placements import (
    Bits,
    Floats,
    Ints,
    Placements,
    Position,
    bit,
    lowest,
    nth,
    popcount,
    without_lowest,
)
from battleship.game.rules import HIT, LETTERS
from battleship.support.jit import kernel
from battleship.support.seeds import random_below

GRAIN = 1 << 30  # of a random fraction
FACTORIALS = np.array([float(factorial(ships)) for ships in range(len(LETTERS) + 1)])


class Particles(NamedTuple):
    """A particle whose weight is 0 has met a dead end, and its other fields mean nothing."""

    ships: Ints  # [particle, ship] the placements so far
    placed: Ints  # [particle] how many those are
    left: Ints  # [particle, kind] the ships still to place
    free: Bits  # [particle] the placements that fit beside its ships
    weights: Floats  # [particle]
    promise: Floats  # [particle]


def new_particles(table: Placements, allowed: Bits, count: int) -> Particles:
    """Particles with no ships yet."""
    return Particles(
        np.zeros((count, len(table.ship_kinds)), dtype=np.int64),
        np.zeros(count, dtype=np.int64),
        np.tile(table.counts, (count, 1)),
        np.tile(allowed, (count, 1)),
        np.ones(count),
        np.ones(count),
    )


@kernel
def _resample(particles: Particles, state: Bits) -> float:
    """Scale the weights to a mean of 1, and return the factor. If they are uneven, resample."""
    ships, placed, left, free, weights, promise = particles
    count, total, squares = len(weights), 0.0, 0.0
    for weight in weights:
        total += weight
    if total == 0:
        return 0.0
    for index in range(count):
        weights[index] *= count / total
        squares += weights[index] * weights[index]
    if squares > 1.5 * count:
        copies, due = np.zeros(count, dtype=np.int64), random_below(state, GRAIN) / GRAIN
        for index in range(count):
            due += weights[index]
            copies[index] = int(due)
            due -= copies[index]
            weights[index] = min(copies[index], 1)
        source = 0
        for index in range(count):
            while source < count and copies[source] < 2:
                source += 1
            if source < count and not copies[index]:
                copies[source] -= 1
                placed[index], promise[index], weights[index] = placed[source], promise[source], 1
                for ship in range(placed[source]):
                    ships[index, ship] = ships[source, ship]
                for kind in range(left.shape[1]):
                    left[index, kind] = left[source, kind]
                for word in range(free.shape[1]):
                    free[index, word] = free[source, word]
    return total / count


@kernel
def _outlook(table: Placements, rough: Floats, later: Bits) -> Floats:
    """[kind, n] the weight of n independent ships on the placements that are `later`."""
    outlook = np.zeros((len(table.counts), len(table.ship_kinds) + 1))
    for kind in range(len(table.counts)):
        room = 0.0
        for word in range(table.words[kind], table.words[kind + 1]):
            rest = later[word]
            while rest:
                room += rough[64 * word + lowest(rest)]
                rest = without_lowest(rest)
        outlook[kind, 0] = 1
        for ships in range(1, table.counts[kind] + 1):
            outlook[kind, ships] = outlook[kind, ships - 1] * room / ships
    return outlook


@kernel
def _cover(
    table: Placements, particles: Particles, cell: int, rough: Floats, outlook: Floats, state: Bits
) -> None:
    """Give each particle a ship through this hit, if it has none there."""
    ships, placed, left, free, weights, promise = particles
    words, through, conflicts = table.words, table.through[cell], table.conflicts
    kinds = len(table.counts)
    spots = np.zeros(2 * table.lengths[0] * kinds, dtype=np.int64)
    sums = np.zeros(len(spots))
    for index in range(len(weights)):
        if weights[index] == 0:
            continue
        covered = np.uint64(0)
        for ship in range(placed[index]):
            covered |= through[ships[index, ship] >> 6] & bit(ships[index, ship])
        options, total = 0, 0.0
        for kind in range(0 if covered else kinds):
            if left[index, kind]:
                hope = 1.0
                for other in range(kinds):
                    hope *= outlook[other, left[index, other] - (other == kind)]
                for word in range(words[kind], words[kind + 1]):
                    rest = free[index, word] & through[word]
                    while rest:
                        spots[options] = 64 * word + lowest(rest)
                        total += rough[spots[options]] * hope
                        sums[options] = total
                        rest, options = without_lowest(rest), options + 1
        if total > 0:
            mark, option = total * random_below(state, GRAIN) / GRAIN, 0
            while option < options - 1 and sums[option] <= mark:
                option += 1
            spot = ships[index, placed[index]] = spots[option]
            placed[index] += 1
            left[index, table.kinds[spot]] -= 1
            for word in range(free.shape[1]):
                free[index, word] &= ~conflicts[spot, word]
        hope = 1.0
        for kind in range(kinds):
            hope *= outlook[kind, left[index, kind]]
        weights[index] *= (hope if covered else total) / promise[index]
        promise[index] = hope


@kernel
def _look_ahead(
    table: Placements, particles: Particles, guide: Guide, first: int | np.int64
) -> None:
    """Renew each promise from the room that is left for hidden ships of kind `first` and on."""
    _, _, left, free, weights, promise = particles
    words, usual, clashes = table.words, guide.usual, guide.clashes
    for index in range(len(weights)):
        if weights[index] == 0:
            continue
        hope, crowding = 1.0, 0.0
        for kind in range(first, len(usual)):
            ships = left[index, kind]
            if ships:
                room = 0
                for word in range(words[kind], words[kind + 1]):
                    room += popcount(free[index, word])
                hope *= (room * usual[kind]) ** ships / FACTORIALS[ships]
                crowding += ships * (ships - 1) / 2 * clashes[kind, kind]
                for other in range(first, kind):
                    crowding += ships * left[index, other] * clashes[kind, other]
        if crowding:
            hope *= exp(-crowding)
        weights[index] *= hope / promise[index]
        promise[index] = hope


@kernel
def _hide(
    table: Placements, particles: Particles, kind: int, most: int, plain: Floats, state: Bits
) -> bool:
    """Put a ship of this kind on a random free placement, in any particle that lacks `most`."""
    ships, placed, left, free, weights, _ = particles
    words, conflicts, changed = table.words, table.conflicts, False
    first, last = np.uint64(words[kind]), np.uint64(free.shape[1])
    for index in range(len(weights)):
        if weights[index] > 0 and left[index, kind] == most:
            room, changed = 0, True  # never stays 0, or the promise would have been
            for word in range(words[kind], words[kind + 1]):
                room += popcount(free[index, word])
            spot = ships[index, placed[index]] = nth(
                free[index], words[kind], random_below(state, room)
            )
            placed[index] += 1
            left[index, kind] -= 1
            for word in range(first, last):
                free[index, word] &= ~conflicts[np.uint64(spot), word]
            weights[index] *= room * plain[spot] / most  # all orders of twins are one layout
    return changed


@kernel
def grow(
    table: Placements, position: Position, particles: Particles, guide: Guide, state: Bits
) -> float:
    """Complete new particles. Returns an unbiased estimate of the layouts: 0 if all were lost."""
    results, rough, plain, weights = position[0], guide.rough, guide.plain, particles.weights
    later, scale = particles.free[0].copy(), 0.0
    for cell in range(len(results)):
        if results[cell] >= HIT:
            for word in range(len(later)):
                later[word] &= ~table.through[cell, word]
            _cover(table, particles, cell, rough, _outlook(table, rough, later), state)
            scale += log(_resample(particles, state))
    # From here on the promise measures the room, so the rough allowance for it is taken back.
    for index in range(len(weights)):
        for ship in range(particles.placed[index]):
            spot = particles.ships[index, ship]
            weights[index] *= plain[spot] / rough[spot]
    _look_ahead(table, particles, guide, np.int64(0))
    scale += log(_resample(particles, state))
    for kind in range(len(table.counts)):
        for most in range(table.counts[kind], 0, -1):
            if _hide(table, particles, kind, most, plain, state):
                _look_ahead(table, particles, guide, kind)
                scale += log(_resample(particles, state))
    for index in range(len(weights)):
        if weights[index] > 0:
            for ship in range(particles.placed[index]):
                spot = particles.ships[index, ship]
                scale -= log(plain[spot] / guide.prior[spot])
            return exp(scale)
    return 0.0
