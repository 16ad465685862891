"""The ways to cover every hit with ships. Estimates, exact counts and listings all start here.

An *explanation* places exactly the ships that have been hit. The others are *hidden*: they lie on
unfired cells. Ships of one length are interchangeable here, so each explanation appears once.
"""

import numpy as np

from battleship.belief.placements import (
    Bits,
    Floats,
    Ints,
    Placements,
    Position,
    lowest,
    without_lowest,
)
from battleship.game.rules import HIT, SINK
from battleship.support.jit import kernel
from battleship.support.seeds import random_below

STEPS_PER_EXPLANATION = 16  # dead ends count against the limit too


@kernel
def _targets(position: Position) -> Ints:
    """The struck cells. Sinks come first, since few placements can cover them."""
    results = position[0]
    targets = np.zeros(len(results), dtype=np.int64)
    found = 0
    for wanted in (SINK, HIT):
        for cell in range(len(results)):
            if results[cell] == wanted:
                targets[found] = cell
                found += 1
    return targets[:found]


@kernel
def explain(
    table: Placements,
    position: Position,
    allowed: Bits,
    limit: int | np.int64,
    sample: bool | np.bool_,
) -> tuple[Ints, Floats, bool]:
    """Up to `limit` explanations as rows of placements (padded with -1), with their weights.

    It branches on the first uncovered hit. The flag says whether the list is complete, and then
    every weight is 1. With `sample`, it makes random descents instead, weighted so that sums over
    them estimate sums over the complete list (Knuth's method).

    Kernels pass constants as NumPy scalars, or numba would compile a copy for each value.
    """
    targets = _targets(position)
    _, lengths, counts, _, first_words, kinds, cells, through, conflicts = table
    fleet = len(table.ship_kinds)
    found, weights = np.empty((limit, fleet), dtype=np.int64), np.empty(limit)
    # Each of these has one entry for each depth, which is the number of ships placed.
    options = np.empty((fleet + 1, 2 * lengths[0] * len(counts)), dtype=np.int64)
    untried = np.zeros(fleet + 1, dtype=np.int64)
    chosen, target = np.zeros(fleet + 1, dtype=np.int64), np.zeros(fleet + 1, dtype=np.int64)
    weight = np.empty(fleet + 2)
    covered = np.zeros(through.shape[0], dtype=np.int64)
    used = np.zeros(len(counts), dtype=np.int64)
    state = np.zeros(1, dtype=np.uint64)  # fixed, so that a belief depends on its history alone
    weight[0] = 1.0
    depth, count, descents, entering = 0, 0, 1, True
    for _ in range(STEPS_PER_EXPLANATION * limit):
        if entering:
            entering = False
            index = target[depth - 1] if depth else 0
            while index < len(targets) and covered[targets[index]]:
                index += 1
            target[depth], choices = index, 0
            if index < len(targets):
                for kind in range(len(counts)):
                    if used[kind] == counts[kind]:
                        continue
                    for word in range(first_words[kind], first_words[kind + 1]):
                        rest = allowed[word] & through[targets[index], word]
                        for ship in range(depth if rest else 0):
                            rest &= ~conflicts[chosen[ship], word]
                        while rest:
                            options[depth, choices] = 64 * word + lowest(rest)
                            rest, choices = without_lowest(rest), choices + 1
                weight[depth + 1] = weight[depth]
                if sample and choices:
                    options[depth, 0] = options[depth, random_below(state, choices)]
                    weight[depth + 1], choices = weight[depth] * choices, 1
            elif count == limit:
                break
            else:
                for ship in range(fleet):
                    found[count, ship] = chosen[ship] if ship < depth else -1
                weights[count] = weight[depth]
                count += 1
            untried[depth] = choices

        if untried[depth]:
            untried[depth] -= 1
            spot = chosen[depth] = options[depth, untried[depth]]
            change, entering = 1, True
        elif depth:
            spot, change = chosen[depth - 1], -1
        elif sample:
            descents, entering = descents + 1, True
            continue
        else:
            return found[:count], weights[:count], True
        depth += change
        used[kinds[spot]] += change
        for step in range(lengths[kinds[spot]]):
            covered[cells[spot, step]] += change
    for index in range(count):
        weights[index] /= descents
    return found[:count], weights[:count], False


@kernel
def untouched(table: Placements, position: Position, allowed: Bits) -> Bits:
    """The allowed placements that hold no hit: where a hidden ship could lie."""
    results, through = position[0], table.through
    spots = np.zeros(len(allowed), dtype=np.uint64)
    for word in range(len(allowed)):
        spots[word] = allowed[word]
    for cell in range(len(results)):
        if results[cell] >= HIT:
            for word in range(len(allowed)):
                spots[word] &= ~through[cell, word]
    return spots
