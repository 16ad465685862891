"""Going through every layout that fits, to count or to list them, within a budget of work."""

from functools import lru_cache
from math import inf

import numpy as np

from battleship.belief.explanations import list_explanations, search, untouched
from battleship.belief.placements import (
    Bits,
    Floats,
    Ints,
    Placements,
    Position,
    admissible,
    lowest,
    nth,
    placements,
    popcount,
    take,
    without_lowest,
)
from battleship.game.rules import HIT, Rules
from battleship.support.jit import kernel
from battleship.support.seeds import random_below

EXPLANATION_COST = 500  # of the budget's units, each of which is about one operation on a word
MAX_EXPLANATIONS = 500_000  # which bounds the memory
PROBES = 1000
STEPS_PER_LAYOUT = 20  # in a listing, dead ends count against the limit too
MOST_FORECAST = 2_000_000  # ships in all explanations; listing more could take a second, and fail


@kernel
def _pair_up(
    conflicts: Bits, words: Ints, free: Bits, kind: int, partner: int, times: int, uses: Ints
) -> tuple[int, int]:
    """Credit each free placement of `kind` with the `partner` placements that fit beside it.

    Returns the pairs and the work. A partner of -1 stands for no second ship.
    """
    pairs, work, none = 0, 0, np.uint64(0)
    first, last = (words[partner], words[partner + 1]) if partner >= 0 else (0, 1)
    # Three words at a time stay in registers, and hold any kind on the contest's board.
    for start in range(first, last, 3):
        i, j, k = np.uint64(start), np.uint64((start + 1) % last), np.uint64((start + 2) % last)
        a = free[i] if partner >= 0 else none
        b = free[j] if start + 1 < last else none
        c = free[k] if start + 2 < last else none
        for word in range(words[kind], words[kind + 1]):
            rest = free[word]
            work += 4 * popcount(rest)
            while rest:
                spot = np.uint64(64 * word + lowest(rest))
                rest = without_lowest(rest)
                fits = popcount(a & ~conflicts[spot, i]) + popcount(b & ~conflicts[spot, j])
                fits += popcount(c & ~conflicts[spot, k]) + (partner < 0)
                uses[spot] += fits * times
                pairs += fits
    return pairs, work


@kernel
def _enumerate(
    table: Placements,
    hidden: Bits,
    found: Ints,
    order: Ints,
    orbits: Ints,
    budget: int,
    stop_at_first: bool,
    rows: Ints,
) -> tuple[Ints, int]:
    """How many layouts use each placement, and how many there are (-1 if over the budget).

    For each explanation, a depth-first search tries every placement for all hidden ships but the
    last two, which it counts by popcounts. A placement that has been tried leaves its level's
    `free` row, so ships of one kind go down in rising order, and each layout counts once.
    The first hidden ship's placement stands for `orbits[placement]` symmetric ones.

    If there are `rows`, it places the last two ships as well, and writes down each layout and then
    its explanation's index. To fill all the rows is to go over the budget.
    """
    counts, words, kinds, conflicts = table.counts, table.words, table.kinds, table.conflicts
    fleet, listing = found.shape[1], len(rows) > 0
    uses, total = np.zeros(len(kinds), dtype=np.int64), 0
    # Each of these has one entry for each depth, which is the number of ships placed.
    free = np.zeros((fleet + 1, len(hidden)), dtype=np.uint64)
    wanted, chosen = np.zeros(fleet, dtype=np.int64), np.zeros(fleet, dtype=np.int64)
    deepest = fleet if listing else fleet - 2

    def put_down(depth: int, spot: int) -> None:
        chosen[depth] = spot
        for word in range(len(hidden)):
            free[depth + 1, word] = free[depth, word] & ~conflicts[spot, word]

    def start_from(index: int) -> int:
        """Put an explanation's ships down, and count them. The others' kinds are then `wanted`."""
        left, placed = counts.copy(), 0
        for word in range(len(hidden)):
            free[0, word] = hidden[word]
        while placed < fleet and found[index, placed] >= 0:
            put_down(placed, found[index, placed])
            left[kinds[found[index, placed]]] -= 1
            placed += 1
        ship = placed
        for kind in order:
            for _ in range(left[kind]):
                wanted[ship] = kind
                ship += 1
        return placed

    def count_last(depth: int, times: int) -> tuple[int, int]:
        """The ways to add the last one or two ships, and the work that it took."""
        one = wanted[fleet - 1]
        other = wanted[depth] if depth == fleet - 2 else -1
        ways, work = _pair_up(conflicts, words, free[depth], one, other, times, uses)
        if one == other:  # each pair of twins came up in both orders
            ways //= 2
        elif other >= 0:
            work += _pair_up(conflicts, words, free[depth], other, one, times, uses)[1]
        return ways, work

    for index in range(len(found)):
        depth = first_hidden = start_from(index)
        while depth >= first_hidden:
            budget -= len(hidden) + 10
            if budget < 0:
                return uses, -1
            if depth < deepest:  # try the next placement, or go back up if there is none
                kind = wanted[depth]
                spot = take(free, depth, words[kind], words[kind + 1])
                if spot < 0:
                    depth -= 1
                elif depth > first_hidden or orbits[spot]:
                    put_down(depth, spot)
                    depth += 1
                continue
            times = orbits[chosen[first_hidden]] if depth > first_hidden else 1
            ways = 1
            if depth < fleet:
                ways, work = count_last(depth, times)
                budget -= work
            for ship in range(depth):
                uses[chosen[ship]] += ways * times
            if listing:
                if total + 1 == len(rows):
                    return uses, -1
                for ship in range(fleet):
                    rows[total, ship] = chosen[ship]
                rows[total, fleet] = index
            total += ways * times
            if total and stop_at_first:
                return uses, total
            depth -= 1
    return uses, total


@kernel
def _probe(table: Placements, hidden: Bits, found: Ints, ways: Floats, order: Ints) -> float:
    """The work of `_enumerate`, estimated from random descents of its tree (Knuth's method)."""
    words, conflicts, fleet = table.words, table.conflicts, found.shape[1]
    state, work = np.zeros(1, dtype=np.uint64), 0.0
    descents = 1 + PROBES // max(len(found), 1)
    for index in range(descents * len(found)):
        free, left, depth = hidden.copy(), table.counts.copy(), 0
        nodes = ways[index // descents] / descents
        for spot in found[index // descents]:
            if spot >= 0:
                left[table.kinds[spot]] -= 1
                depth += 1
                for word in range(len(free)):
                    free[word] &= ~conflicts[spot, word]
        for kind in order:
            for twin in range(left[kind]):
                room = 0
                for word in range(words[kind], words[kind + 1]):
                    room += popcount(free[word])
                depth += 1
                if depth > fleet - 2:
                    passes = (words[kind + 1] - words[kind] + 2) // 3
                    work += 0 if depth == fleet and twin else nodes * 4 * room * passes
                    continue
                nodes *= room / (twin + 1)
                work += 2 * nodes * (len(free) + 10)
                if room:
                    spot = nth(free, words[kind], random_below(state, room))
                    for word in range(len(free)):
                        free[word] &= ~conflicts[spot, word]
    return work


@lru_cache(maxsize=16)
def symmetries(rules: Rules) -> tuple[Ints, Ints]:
    """Where each flip and turn of the board takes each cell, and each placement."""
    grid = np.arange(rules.cells).reshape(rules.height, rules.width)
    grids = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
    if rules.width == rules.height:
        grids += [flipped.T for flipped in grids]
    moves = np.array([flipped.ravel() for flipped in grids], dtype=np.int64)
    table = placements(rules)
    spots = np.flatnonzero(table.cells[:, 0] >= 0)
    heads, tails = table.cells[spots, 0], table.cells[spots].max(axis=1)
    by_ends = np.zeros((rules.cells, rules.cells), dtype=np.int64)
    by_ends[heads, tails] = by_ends[tails, heads] = spots
    images = np.tile(np.arange(len(table.kinds)), (len(moves), 1))
    images[:, spots] = by_ends[moves[:, heads], moves[:, tails]]
    return moves, images


def mirror_images(rules: Rules, position: Position) -> Ints:
    """Where placements go under the symmetries that a position keeps. A hit ends them all."""
    results, (moves, images) = position[0], symmetries(rules)
    kept: Ints = images[(results[moves] == results).all(axis=1)]
    return kept if results.max() < HIT else images[:1]


def _plan(rules: Rules, position: Position) -> tuple[Ints, Ints]:
    """The order in which to place the kinds, and the symmetries that save work."""
    counts, images = placements(rules).counts, mirror_images(rules, position)
    # Two ships of one kind are the cheapest pair to close with, so they go last.
    order = counts.argsort(kind="stable")
    # Only a ship without a twin can stand for its mirror images.
    return order, images if counts[order[0]] == 1 else images[:1]


def forecast(rules: Rules, position: Position) -> float:
    """About the budget that `count_exactly` needs. It takes milliseconds."""
    table = placements(rules)
    allowed = admissible(table, position)
    found, ways, complete, _ = search(table, position, allowed, PROBES, False, False)
    if not complete:
        found, ways, _, _ = search(table, position, allowed, PROBES, True, False)
    if not complete and not 0 < ways.sum() * len(rules.fleet) < MOST_FORECAST:
        return inf
    order, images = _plan(rules, position)
    hidden = untouched(table, position, allowed)
    work = _probe(table, hidden, found, ways, order) / len(images)
    return max(work, float(ways.sum()) * EXPLANATION_COST)


def count_exactly(
    rules: Rules, position: Position, budget: int, stop_at_first: bool = False
) -> tuple[Floats, int] | None:
    """Like `estimate`, but exact; or None if that would take more work than `budget`.

    With `stop_at_first`, the count only tells whether any layout fits.
    """
    table = placements(rules)
    allowed = admissible(table, position)
    limit = min(budget // EXPLANATION_COST, MAX_EXPLANATIONS) + 1
    if (found := list_explanations(table, position, allowed, limit)) is None:
        return None
    order, images = _plan(rules, position)
    orbits = np.bincount(images.min(axis=0), minlength=images.shape[1])
    hidden, rows = untouched(table, position, allowed), np.empty((0, 0), dtype=np.int64)
    uses, total = _enumerate(table, hidden, found, order, orbits, budget, stop_at_first, rows)
    return None if total < 0 else (uses[images].mean(axis=0) / max(total, 1), total)


def list_completions(
    table: Placements, hidden: Bits, found: Ints, limit: int
) -> tuple[Ints, Ints] | None:
    """Every way to add the hidden ships to these explanations; None if there are `limit` or more.

    Returns rows of placements, whose hidden ships come last and shortest first, and each row's
    explanation.
    """
    rows = np.empty((max(limit, 1), found.shape[1] + 1), dtype=np.int64)
    order, orbits = np.argsort(table.lengths), np.ones(len(table.kinds), dtype=np.int64)
    budget = STEPS_PER_LAYOUT * limit * (len(hidden) + 10)
    total = _enumerate(table, hidden, found, order, orbits, budget, False, rows)[1]
    return None if total < 0 else (rows[:total, :-1], rows[:total, -1])
