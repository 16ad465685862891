"""Random layouts that fit a history, grown a ship at a time by sequential Monte Carlo.

A *particle* is part of a layout. All particles cover the hits one by one, and then place the hidden
ships. Whenever a few of them hold most of the weight, copies of those replace the rest.

A weight includes a *forecast* of what the particle's missing ships will add (a twisting
function). It cancels in the end, so a poor one costs precision alone.
"""

from math import exp, factorial, log
from typing import NamedTuple

import numpy as np

from battleship.belief.balance import balance
from battleship.belief.explanations import untouched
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

MOST_BLOCKED = 6.0  # keeps products over a whole fleet within a float's range
GRAIN = 1 << 30  # of a random fraction
FACTORIALS = np.array([float(factorial(ships)) for ships in range(len(LETTERS) + 1)])


class Guide(NamedTuple):
    """Rough weights that steer the particles towards likely layouts.

    The product of a layout's `plain` weights is in proportion to that of its `prior` ones.
    """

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


class Particles(NamedTuple):
    """A particle whose weight is 0 has met a dead end, and its other fields mean nothing."""

    ships: Ints  # [particle, ship] the placements so far
    placed: Ints  # [particle] how many those are
    left: Ints  # [particle, kind] the ships still to place
    free: Bits  # [particle] the placements that fit beside its ships
    weights: Floats  # [particle]
    forecast: Floats  # [particle] the factor in its weight that is a forecast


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
    ships, placed, left, free, weights, forecast = particles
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
                placed[index], forecast[index], weights[index] = placed[source], forecast[source], 1
                for ship in range(placed[source]):
                    ships[index, ship] = ships[source, ship]
                for kind in range(left.shape[1]):
                    left[index, kind] = left[source, kind]
                for word in range(free.shape[1]):
                    free[index, word] = free[source, word]
    return total / count


@kernel
def _allowance(table: Placements, rough: Floats, later: Bits) -> Floats:
    """[kind, n] the weight of n independent ships on the placements that are `later`."""
    allowance = np.zeros((len(table.counts), len(table.ship_kinds) + 1))
    for kind in range(len(table.counts)):
        room = 0.0
        for word in range(table.words[kind], table.words[kind + 1]):
            rest = later[word]
            while rest:
                room += rough[64 * word + lowest(rest)]
                rest = without_lowest(rest)
        allowance[kind, 0] = 1
        for ships in range(1, table.counts[kind] + 1):
            allowance[kind, ships] = allowance[kind, ships - 1] * room / ships
    return allowance


@kernel
def _cover(
    table: Placements,
    particles: Particles,
    cell: int,
    rough: Floats,
    allowance: Floats,
    state: Bits,
) -> None:
    """Give each particle a ship through this hit, if it has none there."""
    ships, placed, left, free, weights, forecast = particles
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
                others = 1.0  # the forecast once a ship of this kind is down
                for other in range(kinds):
                    others *= allowance[other, left[index, other] - (other == kind)]
                for word in range(words[kind], words[kind + 1]):
                    rest = free[index, word] & through[word]
                    while rest:
                        spots[options] = 64 * word + lowest(rest)
                        total += rough[spots[options]] * others
                        sums[options] = total
                        rest, options = without_lowest(rest), options + 1
        if total > 0:
            drawn, option = total * random_below(state, GRAIN) / GRAIN, 0
            while option < options - 1 and sums[option] <= drawn:
                option += 1
            spot = ships[index, placed[index]] = spots[option]
            placed[index] += 1
            left[index, table.kinds[spot]] -= 1
            for word in range(free.shape[1]):
                free[index, word] &= ~conflicts[spot, word]
        renewed = 1.0
        for kind in range(kinds):
            renewed *= allowance[kind, left[index, kind]]
        weights[index] *= (renewed if covered else total) / forecast[index]
        forecast[index] = renewed


@kernel
def _renew_forecasts(
    table: Placements, particles: Particles, guide: Guide, first: int | np.int64
) -> None:
    """Renew each forecast from the room that is left for hidden ships of kind `first` and on."""
    _, _, left, free, weights, forecast = particles
    words, usual, clashes = table.words, guide.usual, guide.clashes
    for index in range(len(weights)):
        if weights[index] == 0:
            continue
        renewed, crowding = 1.0, 0.0
        for kind in range(first, len(usual)):
            ships = left[index, kind]
            if ships:
                room = 0
                for word in range(words[kind], words[kind + 1]):
                    room += popcount(free[index, word])
                renewed *= (room * usual[kind]) ** ships / FACTORIALS[ships]
                crowding += ships * (ships - 1) / 2 * clashes[kind, kind]
                for other in range(first, kind):
                    crowding += ships * left[index, other] * clashes[kind, other]
        if crowding:
            renewed *= exp(-crowding)
        weights[index] *= renewed / forecast[index]
        forecast[index] = renewed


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
            room, changed = 0, True  # never stays 0, or the forecast would have been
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
            _cover(table, particles, cell, rough, _allowance(table, rough, later), state)
            scale += log(_resample(particles, state))
    # From here on the forecast measures the room, so the rough allowance for it is taken back.
    for index in range(len(weights)):
        for ship in range(particles.placed[index]):
            spot = particles.ships[index, ship]
            weights[index] *= plain[spot] / rough[spot]
    _renew_forecasts(table, particles, guide, np.int64(0))
    scale += log(_resample(particles, state))
    for kind in range(len(table.counts)):
        for most in range(table.counts[kind], 0, -1):
            if _hide(table, particles, kind, most, plain, state):
                _renew_forecasts(table, particles, guide, kind)
                scale += log(_resample(particles, state))
    for index in range(len(weights)):
        if weights[index] > 0:
            for ship in range(particles.placed[index]):
                spot = particles.ships[index, ship]
                scale -= log(plain[spot] / guide.prior[spot])
            return exp(scale)
    return 0.0
