"""The ways to cover every hit with ships. Estimates, exact counts and listings all start here.

An *explanation* places exactly the ships that have been hit. The others are *hidden*: they lie on
unfired cells. Ships of one length are interchangeable here, so each explanation appears once.
"""

import numpy as np
from numpy.typing import NDArray

from battleship.belief.placements import (
    Bits,
    Floats,
    Ints,
    Placements,
    Position,
    bit,
    lowest,
    unsigned,
    without_lowest,
)
from battleship.game.rules import HIT, SINK
from battleship.support.jit import kernel
from battleship.support.seeds import random_below

STEPS_PER_EXPLANATION = 16  # dead ends count against the limit too


@kernel
def _targets(position: Position) -> NDArray[np.uint32]:
    """The struck cells. Sinks come first, since few placements can cover them."""
    results = position[0]
    targets = np.empty(len(results), dtype=np.uint32)
    found = 0
    for wanted in (SINK, HIT):
        for cell in range(len(results)):
            if results[cell] == wanted:
                targets[found] = cell
                found += 1
    return targets[:found]


def explain(table: Placements, position: Position, allowed: Bits, limit: int) -> Ints | None:
    """Every explanation, as rows of placements padded with -1; or None if over `limit`."""
    found, _, complete, _ = search(table, position, allowed, limit, False, False)
    return found if complete else None


@kernel
def search(
    table: Placements,
    position: Position,
    allowed: Bits,
    limit: int | np.int64,
    sample: bool | np.bool_,
    prune: bool | np.bool_,
) -> tuple[Ints, Floats, bool, bool]:
    """Up to `limit` explanations, their weights, and whether the list is complete and was pruned.

    It branches on the first uncovered hit, and every weight is 1. With `sample`, it makes random
    descents instead, weighted so that sums over them estimate sums over the complete list (Knuth's
    method). Kernels pass constants as NumPy scalars, or numba would compile a copy for each value.

    With `prune`, it skips explanations that take two ships more than some other does. They are
    most of the list, and on average a thousandth of the layouts.
    """
    targets = _targets(position)
    _, lengths, counts, _, first_words, kinds, _, through, conflicts = table
    fleet = len(table.ship_kinds)
    found, weights = np.empty((limit, fleet), dtype=np.int64), np.empty(limit)
    # Each of these has one entry for each depth, which is the number of ships placed.
    options = np.empty((fleet + 1, 2 * lengths[0] * len(counts)), dtype=np.uint32)
    untried, chosen = np.zeros(fleet + 1, dtype=np.uint32), np.zeros(fleet + 1, dtype=np.uint32)
    target, uncovered = np.zeros(fleet + 1, dtype=np.uint32), np.empty(fleet + 1, dtype=np.int64)
    weight = np.empty(fleet + 2)
    held = np.zeros(len(kinds), dtype=np.uint8)  # the struck cells in each placement
    for cell in targets:
        for word in range(len(allowed)):
            rest = allowed[word] & through[cell, word]
            while rest:
                held[unsigned(64 * word + lowest(rest))] += 1
                rest = without_lowest(rest)
    used = np.zeros(len(counts), dtype=np.int64)
    state = np.zeros(1, dtype=np.uint64)  # fixed, so that a belief depends on its history alone
    weight[0], uncovered[0] = 1.0, len(targets)
    depth, count, descents, entering, deepest, pruned = 0, 0, 1, True, fleet + 1, False
    for _ in range(STEPS_PER_EXPLANATION * limit):
        here = unsigned(depth)
        if entering:
            entering, choices = False, 0
            if uncovered[here] and depth >= deepest:
                pruned = True
            elif uncovered[here]:
                index, ship = target[depth - 1] + 1 if depth else 0, 0
                while ship < depth:  # skip the targets that the ships so far cover
                    spot = chosen[unsigned(ship)]
                    covers = through[targets[unsigned(index)], unsigned(spot >> 6)] & bit(spot)
                    index, ship = (index + 1, 0) if covers else (index, ship + 1)
                target[here], cell = index, targets[index]
                for kind in range(len(counts)):
                    if used[kind] == counts[kind]:
                        continue
                    for at in range(unsigned(first_words[kind]), unsigned(first_words[kind + 1])):
                        rest = allowed[at] & through[cell, at]
                        for ship in range(depth if rest else 0):
                            rest &= ~conflicts[chosen[ship], at]
                        while rest:
                            options[here, unsigned(choices)] = 64 * np.int64(at) + lowest(rest)
                            rest, choices = without_lowest(rest), choices + 1
                weight[depth + 1] = weight[here]
                if sample and choices:
                    options[here, 0] = options[here, random_below(state, choices)]
                    weight[depth + 1], choices = weight[here] * choices, 1
                top = unsigned(choices - 1)
                for other in range(choices if prune and not count else 0):  # few ships first
                    if held[options[here, other]] > held[options[here, top]]:
                        swapped = options[here, top], options[here, other]
                        options[here, other], options[here, top] = swapped
            elif count == limit:
                break
            else:
                for ship in range(fleet):
                    found[unsigned(count), ship] = chosen[ship] if ship < depth else -1
                weights[unsigned(count)] = weight[here]
                count, deepest = count + 1, min(deepest, depth + 1) if prune else deepest
            untried[here] = choices

        if untried[here]:
            untried[here] -= 1
            spot = chosen[here] = options[here, untried[here]]
            used[unsigned(kinds[spot])] += 1
            depth, entering = depth + 1, True
            uncovered[unsigned(depth)] = uncovered[here] - held[spot]
        elif depth:
            depth -= 1
            used[unsigned(kinds[chosen[unsigned(depth)]])] -= 1
        elif sample:
            descents, entering = descents + 1, True
        else:
            return found[:count], weights[:count], True, pruned
    for index in range(count):
        weights[index] /= descents
    return found[:count], weights[:count], False, pruned


@kernel
def untouched(table: Placements, position: Position, allowed: Bits) -> Bits:
    """The allowed placements that hold no hit: where a hidden ship could lie."""
    results, through, spots = position[0], table.through, allowed.copy()
    for cell in range(len(results)):
        if results[cell] >= HIT:
            for word in range(len(allowed)):
                spots[word] &= ~through[cell, word]
    return spots
