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

Numbers = NDArray[np.uint32]  # of cells or placements; unsigned, as they index in inner loops

STEPS_PER_EXPLANATION = 16  # dead ends count against the limit too


@kernel
def _targets(position: Position) -> Numbers:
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


def list_explanations(
    table: Placements, position: Position, allowed: Bits, limit: int
) -> Ints | None:
    """Every explanation, as rows of placements padded with -1; or None if over `limit`."""
    found, _, complete, _ = search(table, position, allowed, limit, False, False)
    return found if complete else None


@kernel
def _count_held(through: Bits, allowed: Bits, targets: Numbers) -> NDArray[np.uint8]:
    """How many of the targets each allowed placement covers."""
    held = np.zeros(64 * len(allowed), dtype=np.uint8)
    for cell in targets:
        for word in range(len(allowed)):
            rest = allowed[word] & through[cell, word]
            while rest:
                held[unsigned(64 * word + lowest(rest))] += 1
                rest = without_lowest(rest)
    return held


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

    It is a depth-first search. Each level takes the first struck cell that no ship covers yet, and
    tries every placement through it. Every weight is 1.

    With `sample`, it makes random descents instead. A descent weighs the product of the numbers
    of options on its way, so sums over them estimate sums over the complete list (Knuth's method).

    With `prune`, it skips explanations that take two ships more than some other does. They are
    most of the list, and on average a thousandth of the layouts.

    Kernels pass constants as NumPy scalars, or numba would compile a copy for each value.
    """
    words, kinds, through, conflicts = table.words, table.kinds, table.through, table.conflicts
    targets, fleet = _targets(position), len(table.ship_kinds)
    held, left = _count_held(through, allowed, targets), table.counts.copy()
    found, weights = np.empty((limit, fleet), dtype=np.int64), np.empty(limit)
    # Each of these has one entry for each depth, which is the number of ships placed.
    options = np.empty((fleet + 1, 2 * table.lengths[0] * len(left)), dtype=np.uint32)
    untried = np.zeros(fleet + 1, dtype=np.uint32)  # how many of those; the last goes first
    chosen = np.zeros(fleet + 1, dtype=np.uint32)
    target = np.zeros(fleet + 1, dtype=np.uint32)  # the index of the cell that the options cover
    uncovered = np.empty(fleet + 1, dtype=np.int64)  # how many struck cells have no ship yet
    weight = np.empty(fleet + 2)
    state = np.zeros(1, dtype=np.uint64)  # fixed, so that a belief depends on its history alone

    # numba pastes these steps in. As kernels of their own, they would make it a fifth slower.
    def next_target(depth: int) -> int:
        """The first of the targets that no chosen ship covers."""
        index, ship = target[depth - 1] + 1 if depth else 0, 0
        while ship < depth:
            spot = chosen[unsigned(ship)]
            if through[targets[unsigned(index)], unsigned(spot >> 6)] & bit(spot):
                index, ship = index + 1, 0
            else:
                ship += 1
        return index

    def list_options(depth: int, cell: int) -> int:
        """List the placements through `cell` that fit beside the chosen ships, and count them."""
        choices = 0
        for kind in range(len(left)):
            if left[kind] == 0:
                continue
            for word in range(unsigned(words[kind]), unsigned(words[kind + 1])):
                rest = allowed[word] & through[cell, word]
                if not rest:
                    continue
                for ship in range(depth):
                    rest &= ~conflicts[chosen[ship], word]
                while rest:
                    options[unsigned(depth), unsigned(choices)] = 64 * np.int64(word) + lowest(rest)
                    rest = without_lowest(rest)
                    choices += 1
        return choices

    weight[0], uncovered[0] = 1.0, len(targets)
    depth, count, descents, most_ships = 0, 0, 1, fleet + 1
    arrived, pruned = True, False
    for _ in range(STEPS_PER_EXPLANATION * limit):
        here = unsigned(depth)
        if arrived:  # from above, so this level's options have yet to be listed
            arrived, choices = False, 0
            if uncovered[here] == 0:
                if count == limit:
                    break
                for ship in range(fleet):
                    found[unsigned(count), ship] = chosen[ship] if ship < depth else -1
                weights[unsigned(count)] = weight[here]
                count += 1
                if prune:
                    most_ships = min(most_ships, depth + 1)
            elif depth >= most_ships:
                pruned = True
            else:
                target[here] = next_target(depth)
                choices = list_options(depth, targets[target[here]])
                weight[depth + 1] = weight[here]
                if sample and choices:
                    options[here, 0] = options[here, random_below(state, choices)]
                    weight[depth + 1] *= choices
                    choices = 1
                if prune and count == 0:  # try the most hits first, to find the fewest ships soon
                    last = unsigned(choices - 1)
                    for other in range(choices):
                        one, two = options[here, other], options[here, last]
                        if held[one] > held[two]:
                            options[here, other], options[here, last] = two, one
            untried[here] = choices

        if untried[here]:  # go down
            untried[here] -= 1
            spot = chosen[here] = options[here, untried[here]]
            left[unsigned(kinds[spot])] -= 1
            depth, arrived = depth + 1, True
            uncovered[unsigned(depth)] = uncovered[here] - held[spot]
        elif depth:  # go back up
            depth -= 1
            left[unsigned(kinds[chosen[unsigned(depth)]])] += 1
        elif sample:
            descents, arrived = descents + 1, True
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
