"""The fast posterior: exact for ships that were hit, with hidden ships taken as independent."""

import numpy as np

from battleship.belief.explanations import explain, untouched
from battleship.belief.placements import (
    Bits,
    Floats,
    Ints,
    Placements,
    Position,
    admissible,
    lowest,
    popcount,
    without_lowest,
)
from battleship.game.rules import HIT
from battleship.support.jit import kernel

EXPLANATIONS = 3000  # with more than this many, a sample of this size stands in for them
ROUNDING = 1e-12
HIT_ODDS = 30.0  # in the last resort, how much likelier each hit makes a placement


@kernel
def _mass(prior: Floats, word: int, rest: np.uint64) -> float:
    total = 0.0
    while rest:
        total += prior[64 * word + lowest(rest)]
        rest = without_lowest(rest)
    return total


@kernel
def _weigh(
    table: Placements,
    hidden: Bits,
    found: Ints,
    ways: Floats,
    prior: Floats | None,
    chances: Floats,
) -> float:
    """Add up the layouts that use each placement, and return the number of layouts.

    A hidden ship can lie on nearly every untouched placement, so an explanation credits them
    all at once, through `shared`, and then debits the few that it blocks.
    """
    counts, words, kinds, conflicts = table.counts, table.words, table.kinds, table.conflicts
    blocked = np.zeros(len(hidden), dtype=np.uint64)
    left, room = np.zeros(len(counts), dtype=np.int64), np.zeros(len(counts))
    shared, total = np.zeros(len(counts)), 0.0
    for index in range(len(found)):
        for kind in range(len(counts)):
            left[kind] = counts[kind]
        placed, layouts = 0, ways[index]
        while placed < found.shape[1] and found[index, placed] >= 0:
            left[kinds[found[index, placed]]] -= 1
            if prior is not None:
                layouts *= prior[found[index, placed]]
            placed += 1
        for kind in range(len(counts)):
            if left[kind]:
                free, mass = 0, 0.0
                for word in range(words[kind], words[kind + 1]):
                    taken = np.uint64(0)
                    for ship in range(placed):
                        taken |= conflicts[found[index, ship], word]
                    blocked[word] = hidden[word] & taken
                    free += popcount(hidden[word] & ~taken)
                    if prior is not None:
                        mass += _mass(prior, word, hidden[word] & ~taken)
                room[kind] = free if prior is None else mass
                for ship in range(left[kind]):
                    layouts *= max(free - ship, 0) / (ship + 1)
                    if prior is not None:
                        layouts *= mass / max(free, 1)
        if layouts == 0:
            continue
        total += layouts
        for ship in range(placed):
            chances[found[index, ship]] += layouts
        for kind in range(len(counts)):
            if left[kind]:
                each = layouts * left[kind] / room[kind]
                shared[kind] += each
                for word in range(words[kind], words[kind + 1]):
                    rest = blocked[word]
                    while rest:
                        chances[64 * word + lowest(rest)] -= each
                        rest = without_lowest(rest)
    for word in range(len(hidden)):
        rest, credit = hidden[word], shared[kinds[64 * word]]
        while rest:
            spot = 64 * word + lowest(rest)
            rest = without_lowest(rest)
            chances[spot] += credit
            if chances[spot] < ROUNDING * credit:
                chances[spot] = 0
            if prior is not None:
                chances[spot] *= prior[spot]
    return total


@kernel
def _judge_alone(table: Placements, position: Position, allowed: Bits, chances: Floats) -> None:
    """Favour placements through hits. It keeps a player going when no explanation was found."""
    for kind in range(len(table.counts)):
        total = ROUNDING
        for word in range(table.words[kind], table.words[kind + 1]):
            rest = allowed[word]
            while rest:
                spot = 64 * word + lowest(rest)
                rest = without_lowest(rest)
                chances[spot] = 1.0
                for step in range(table.lengths[kind]):
                    if position[0][table.cells[spot, step]] == HIT:
                        chances[spot] *= HIT_ODDS
                total += chances[spot]
        for spot in range(64 * table.words[kind], 64 * table.words[kind + 1]):
            chances[spot] *= table.counts[kind] / total


@kernel
def estimate(table: Placements, position: Position, prior: Floats | None) -> tuple[Floats, float]:
    """The chance that each placement holds a ship, and the number of layouts (0 if none was found).

    Ships of equal length count as interchangeable. The work is bounded for any rules and history.
    With a `prior`, a layout counts for the product of its placements' weights.
    """
    allowed = admissible(table, position)
    hidden = untouched(table, position, allowed)
    chances, total = np.zeros(len(table.kinds)), 0.0
    for sample in (False, True):
        found, ways, complete = explain(table, position, allowed, np.int64(EXPLANATIONS), sample)
        if complete or sample:
            total = _weigh(table, hidden, found, ways, prior, chances)
            break
    if total == 0:
        _judge_alone(table, position, allowed, chances)
    else:
        for spot in range(len(chances)):
            chances[spot] /= total
    return chances, total


@kernel
def by_ship(table: Placements, position: Position, chances: Floats) -> Floats:
    """Turn chances of placements into each ship's chance of covering each cell."""
    names, ship_kinds = position[2], table.ship_kinds
    covers = np.zeros((len(ship_kinds), len(names)))
    shared = np.zeros((len(table.counts), len(names)))
    for spot in range(len(chances)):
        if chances[spot] > 0:
            kind, name = table.kinds[spot], -1
            for step in range(table.lengths[kind]):
                name = max(name, names[table.cells[spot, step]])
            for step in range(table.lengths[kind]):
                if name < 0:
                    shared[kind, table.cells[spot, step]] += chances[spot]
                else:
                    covers[name, table.cells[spot, step]] += chances[spot]
    # Ships that no shot has named share their kind's chances equally.
    named = np.zeros(len(ship_kinds), dtype=np.int64)
    named_of_kind = np.zeros(len(table.counts), dtype=np.int64)
    for name in names:
        if name >= 0 and not named[name]:
            named[name] = 1
            named_of_kind[ship_kinds[name]] += 1
    for ship, kind in enumerate(ship_kinds):
        if not named[ship]:
            share = 1 / max(table.counts[kind] - named_of_kind[kind], 1)
            for cell in range(len(names)):
                covers[ship, cell] = shared[kind, cell] * share
    return covers
