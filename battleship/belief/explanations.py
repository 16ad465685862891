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
    bit,
    lowest,
    popcount,
    without_lowest,
)
from battleship.game.jit import kernel
from battleship.game.rules import HIT, SINK
from battleship.game.seeds import random_below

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
    table: Placements, position: Position, allowed: Bits, limit: int, sample: bool
) -> tuple[Ints, Floats, bool]:
    """Up to `limit` explanations as rows of placements (padded with -1), with their weights.

    It branches on the first uncovered hit. The flag says whether the list is complete, and then
    every weight is 1. With `sample`, it makes random descents instead, weighted so that sums over
    them estimate sums over the complete list (Knuth's method).
    """
    targets = _targets(position)
    _, _, lengths, counts, _, first_words, kinds, cells, through, conflicts = table
    fleet, words = len(table.ship_kinds), len(allowed)
    found, weights = np.empty((limit, fleet), dtype=np.int64), np.empty(limit)
    # Each of these has one entry for each depth, which is the number of ships placed.
    free = np.zeros((fleet + 1, words), dtype=np.uint64)
    options = np.zeros((fleet + 1, words), dtype=np.uint64)
    chosen, target = np.zeros(fleet + 1, dtype=np.int64), np.zeros(fleet + 1, dtype=np.int64)
    weight = np.empty(fleet + 1)
    covered = np.zeros(through.shape[0], dtype=np.int64)
    used = np.zeros(len(counts), dtype=np.int64)
    state = np.zeros(1, dtype=np.uint64)  # fixed, so that a belief depends on its history alone
    for word in range(words):
        free[0, word] = allowed[word]
    weight[0] = 1.0
    depth, count, descents, entering = 0, 0, 1, True
    for _ in range(STEPS_PER_EXPLANATION * limit):
        if entering:
            entering = False
            index = target[depth - 1] if depth else 0
            while index < len(targets) and covered[targets[index]]:
                index += 1
            target[depth] = index
            if index < len(targets):
                for word in range(words):
                    options[depth, word] = free[depth, word] & through[targets[index], word]
            elif count == limit:
                break
            else:
                for ship in range(fleet):
                    found[count, ship] = chosen[ship] if ship < depth else -1
                weights[count] = weight[depth]
                count += 1

        choices = 0
        for word in range(words):
            choices += popcount(options[depth, word])
        if choices:
            skip, word = 0, 0
            if sample:
                skip = random_below(state, choices)
            while skip or not options[depth, word]:
                if options[depth, word]:
                    options[depth, word] = without_lowest(options[depth, word])
                    skip -= 1
                else:
                    word += 1
            spot = chosen[depth] = 64 * word + lowest(options[depth, word])
            options[depth, word] &= ~bit(spot)
            for word in range(words):
                free[depth + 1, word] = free[depth, word] & ~conflicts[spot, word]
                if sample:
                    options[depth, word] = 0
            weight[depth + 1] = weight[depth] * (choices if sample else 1)
            change, entering = 1, True
        elif depth:
            spot, change = chosen[depth - 1], -1
        elif sample:
            descents, entering = descents + 1, True
            continue
        else:
            return found[:count], weights[:count], True

        depth += change
        kind = kinds[spot]
        used[kind] += change
        for step in range(lengths[kind]):
            covered[cells[spot, step]] += change
        if used[kind] == counts[kind]:
            for word in range(first_words[kind], first_words[kind + 1]):
                free[depth, word] = 0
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
