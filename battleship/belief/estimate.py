"""The fast posterior: exact for ships that were hit, with hidden ships taken as independent."""

from typing import NamedTuple

import numpy as np

from battleship.belief.explanations import search, untouched
from battleship.belief.placements import (
    Bits,
    Floats,
    Ints,
    Placements,
    Position,
    admissible,
    lowest,
    popcount,
    unsigned,
    without_lowest,
)
from battleship.game.rules import HIT
from battleship.support.jit import kernel

EXPLANATIONS = 3000  # with more than this many, a sample of this size stands in for them
FEW_LAYOUTS = 300  # among fewer, the explanations that pruning skips can matter
ROUNDING = 1e-12
HIT_ODDS = 30.0  # in the last resort, how much likelier each hit makes a placement


class Estimate(NamedTuple):
    """The fast posterior, with what it was made from."""

    chances: Floats  # [placement] that it holds a ship
    total: float  # the number of layouts, or 0 if none was found
    allowed: Bits  # the placements that are `admissible`
    hidden: Bits  # those of them that are open to hidden ships
    explanations: Ints  # [explanation, ship] placements, padded with -1
    layouts: Floats  # [explanation] how many there are with it
    complete: bool  # whether every explanation is here


@kernel
def _mass(prior: Floats, word: np.int64, rest: np.uint64) -> float:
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
    """Add up the layouts that use each placement, turn `ways` into layouts, and return their sum.

    An explanation with L layouts adds L to each of its own placements. If it leaves n hidden ships
    of a kind, with R free placements, it also adds L * n / R to each of those.

    Nearly all `hidden` placements are free. So that credit goes to all of them in one pass at the
    end, and is debited from the few that the explanation blocks. Neighbouring explanations begin
    with the same ships, so a ship's debits are `owed` until an explanation comes without it.
    """
    counts, words, kinds, conflicts = table.counts, table.words, table.kinds, table.conflicts
    fleet = found.shape[1]
    # Row d of these is for the first d ships of the explanation in hand.
    free, owed = np.empty((fleet + 1, len(hidden)), np.uint64), np.zeros((fleet + 1, len(counts)))
    left, room = counts.copy(), np.zeros(len(counts))
    for word in range(len(hidden)):
        free[0, word] = hidden[word]

    def take_away(ship: int) -> None:
        """The credits that were given while this ship lay there come off what it blocked."""
        before, after = unsigned(ship), unsigned(ship + 1)
        for kind in range(len(counts)):
            debit = owed[after, kind]
            if not debit:
                continue
            owed[before, kind] += debit
            owed[after, kind] = 0
            for word in range(unsigned(words[kind]), unsigned(words[kind + 1])):
                blocked = free[before, word] ^ free[after, word]
                while blocked:
                    chances[unsigned(64 * np.int64(word) + lowest(blocked))] -= debit
                    blocked = without_lowest(blocked)

    def add_hidden(placed: int, layouts: float) -> float:
        """`layouts`, times R choose n for each kind. `room` gets R, or its weight under a prior."""
        for kind in range(len(counts)):
            if left[kind] == 0:
                continue
            spots, mass = 0, 0.0
            for word in range(unsigned(words[kind]), unsigned(words[kind + 1])):
                spots += popcount(free[unsigned(placed), word])
                if prior is not None:
                    mass += _mass(prior, np.int64(word), free[unsigned(placed), word])
            room[kind] = spots if prior is None else mass
            layouts *= room[kind]
            for twin in range(1, left[kind]):
                layouts *= max(spots - twin, 0) / (twin + 1)
                if prior is not None:
                    layouts *= mass / max(spots, 1)
        return layouts

    placed, total = 0, 0.0
    for index in range(len(found) + 1):  # the extra round takes the last ships away
        shared, previous = 0, unsigned(index - 1)
        while index < len(found) and shared < placed:
            if found[index, unsigned(shared)] != found[previous, unsigned(shared)]:
                break
            shared += 1
        while placed > shared:
            placed -= 1
            take_away(placed)
            left[unsigned(kinds[unsigned(found[previous, unsigned(placed)])])] += 1
        if index == len(found):
            break
        while placed < fleet and found[index, unsigned(placed)] >= 0:
            before, after = unsigned(placed), unsigned(placed + 1)
            spot = unsigned(found[index, before])
            for word in range(len(hidden)):
                free[after, word] = free[before, word] & ~conflicts[spot, word]
            left[unsigned(kinds[spot])] -= 1
            placed += 1
        layouts = ways[index]
        if prior is not None:
            for ship in range(placed):
                layouts *= prior[found[index, ship]]
        layouts = add_hidden(placed, layouts)
        ways[index] = layouts
        if layouts:
            total += layouts
            for ship in range(placed):
                chances[unsigned(found[index, ship])] += layouts
            for kind in range(len(counts)):
                if left[kind]:
                    owed[unsigned(placed), kind] += layouts * left[kind] / room[kind]
    for word in range(len(hidden)):
        rest, credit = hidden[word], owed[0, kinds[64 * word]]
        while rest:
            spot = unsigned(64 * word + lowest(rest))
            rest, chance = without_lowest(rest), chances[spot] + credit
            # Credits and debits cancel only up to rounding.
            chances[spot] = chance if chance >= ROUNDING * credit else 0.0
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
def full_estimate(
    table: Placements, position: Position, prior: Floats | None, prune: bool | np.bool_
) -> Estimate:
    """The fast posterior. The work is bounded for any rules and history.

    Ships of equal length count as interchangeable. With a `prior`, a layout counts for the product
    of its placements' weights. `prune` trades a little accuracy for speed, as in `search`.
    """
    allowed, limit = admissible(table, position), np.int64(EXPLANATIONS)
    hidden, no = untouched(table, position, allowed), np.bool_(False)
    while True:
        found, ways, complete, pruned = search(table, position, allowed, limit, no, prune)
        if not complete:
            found, ways, _, pruned = search(table, position, allowed, limit, np.bool_(True), no)
        chances = np.zeros(len(table.kinds))
        total = _weigh(table, hidden, found, ways, prior, chances)
        if not pruned or total >= FEW_LAYOUTS:
            break
        prune = no
    if total == 0:
        _judge_alone(table, position, allowed, chances)
    else:
        for spot in range(len(chances)):
            chances[spot] /= total
    return Estimate(chances, total, allowed, hidden, found, ways, complete and not pruned)


@kernel
def estimate(table: Placements, position: Position, prior: Floats | None) -> tuple[Floats, float]:
    """The `chances` and the `total` of `full_estimate`, with no pruning."""
    found = full_estimate(table, position, prior, np.bool_(False))
    return found.chances, found.total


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
