"""Endgame search: try several shots, and play each out against every layout that is left."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.belief.layouts import Layouts, list_layouts, scramble
from battleship.belief.placements import (
    Bits,
    Floats,
    Ints,
    Placements,
    Position,
    bit,
    lowest,
    without_lowest,
)
from battleship.search.hunting import (
    WOUNDED_WEIGHT,
    cell_chances,
    cover_of,
    hidden_weight,
    lattice,
    lattice_bonus,
    lattice_memo,
)
from battleship.support.jit import kernel

FEWEST_SHOTS, MOST_SHOTS = 4, 16
PLAUSIBLE = 0.45  # of the top score; a weaker shot hardly ever turns out best
CERTAIN = 1 - 1e-9  # a certain hit costs nothing, so it needs no search
UNIT = 256  # rollouts add and subtract scores, so they use integers
WOUNDED, HIDDEN, GUIDED = range(3)  # what a piece is within one layout
CELL_BITS = 7  # a score's low bits hold its cell, so a plain maximum finds the best
FIRED = -(1 << 60)

Whole = Any  # an int or an np.int64, which are one type to numba
Cells = tuple[np.uint64, np.uint64]  # a set of live cells
Order = NDArray[np.uint32]  # layouts' numbers


def new_memo(layouts: Layouts) -> Bits:
    """An empty table for `play_out`."""
    return np.zeros((1 << (2 * len(layouts.weights) + 256).bit_length(), 2), dtype=np.uint64)


@kernel
def _survey(
    layouts: Layouts, order: Order, hashes: Bits, start: Whole, end: Whole, struck: Cells
) -> tuple[np.uint64, int, bool]:
    """Hash what is left of each layout. Returns the node's hash and weight, and if any is left."""
    masks, weights = layouts.masks, layouts.weights
    key, weight, rest = np.uint64(0), 0, np.uint64(0)
    for index in range(start, end):
        layout = order[np.uint64(index)]
        one, two = masks[0, layout] & ~struck[0], masks[1, layout] & ~struck[1]
        hashes[layout] = scramble(one + scramble(two)) * np.uint64(weights[layout])
        key += hashes[layout]
        weight += weights[layout]
        rest |= one | two
    return key, weight, rest != 0


@kernel
def _clear(scores: Ints, struck: Cells) -> None:
    """Give each cell a score of nothing, and put the struck ones out of reach."""
    for cell in range(len(scores)):
        scores[cell] = cell
    for offset, rest in ((0, struck[0]), (64, struck[1])):
        while rest:
            scores[offset + lowest(rest)] = FIRED
            rest = without_lowest(rest)


@kernel
def _score(
    layouts: Layouts,
    gains: Ints,
    order: Order,
    start: Whole,
    end: Whole,
    struck: Cells,
    sign: Whole,
    scores: Ints,
) -> int:
    """Add these layouts to the scores, or take them off if `sign` is -1. Returns the top cell."""
    pieces, piece_masks, piece_cells = layouts.pieces, layouts.piece_masks, layouts.piece_cells
    weights, sizes, wounded = layouts.weights, layouts.piece_sizes, layouts.wounded
    low, high = struck
    for index in range(start, end):
        layout, state = order[np.uint64(index)], GUIDED
        factor = sign * weights[layout] << CELL_BITS
        for ship in range(pieces.shape[1]):
            piece = pieces[layout, ship]
            one, two = piece_masks[0, piece], piece_masks[1, piece]
            if (one & ~low) | (two & ~high):
                hit = wounded[piece] != 0 or ((one & low) | (two & high)) != 0
                role = np.uint64(WOUNDED if hit else state)
                state = state if hit else HIDDEN
                for step in range(sizes[piece]):
                    scores[piece_cells[piece, step]] += factor * gains[piece, role, step]
    top = 0
    for cell in range(len(scores)):
        top = max(top, scores[cell])
    return top % (1 << CELL_BITS)


@kernel
def _fire(
    layouts: Layouts, order: Order, codes: Ints, start: Whole, end: Whole, cell: int, struck: Cells
) -> Whole:
    """Move the layouts that a shot hits to the slice's end, and return where they begin.

    `struck` includes the shot. Layouts get equal `codes` if they would answer alike.
    """
    pieces, masks, piece_masks = layouts.pieces, layouts.masks, layouts.piece_masks
    answers, half, shot = layouts.answers, np.uint64(cell >> 6), bit(cell)
    for index in range(end - 1, start - 1, -1):
        layout = order[np.uint64(index)]
        if masks[half, layout] & shot:
            end -= 1
            order[np.uint64(index)], order[np.uint64(end)] = order[np.uint64(end)], layout
            for ship in range(pieces.shape[1]):
                piece = pieces[layout, ship]
                if piece_masks[half, piece] & shot:
                    one, two = piece_masks[0, piece], piece_masks[1, piece]
                    afloat = (one & ~struck[0]) | (two & ~struck[1])
                    codes[layout] = 0 if afloat else answers[piece]
                    if layouts.named_hits:  # twins differ in the hits that they have taken
                        taken = scramble((one & struck[0]) + scramble(two & struck[1]))
                        codes[layout] += np.int64(taken) + (answers[piece] << 8)
    return end


@kernel
def _push(tasks: Bits, pending: Whole, start: Whole, end: Whole, words: Cells) -> Whole:
    """Add a task to the stack, and return the stack's new height."""
    tasks[pending, 0], tasks[pending, 1] = start, end
    tasks[pending, 2], tasks[pending, 3] = words
    return pending + 1


@kernel
def _branch(
    order: Order, codes: Ints, start: Whole, end: Whole, struck: Cells, tasks: Bits, pending: Whole
) -> Whole:
    """Group the layouts by answer, and add a task for each group of two or more."""
    while start < end:
        code, split = codes[order[start]], start
        for index in range(start, end):
            layout = order[np.uint64(index)]
            if codes[layout] == code:
                order[np.uint64(index)] = order[np.uint64(split)]
                order[np.uint64(split)] = layout
                split += 1
        if split - start > 1:
            pending = _push(tasks, pending, start, split, struck)
        start = split
    return pending


@kernel
def play_out(layouts: Layouts, gains: Ints, first: int, memo: Bits) -> int:
    """The misses of a greedy policy, summed over the layouts by weight.

    The policy fires at live cell `first` (unless it is -1), and from then on where the pieces of
    the remaining layouts add up to most. `gains[piece, state, step]` is what a piece adds to a
    cell; a layout's shortest hidden ship is the GUIDED one.

    A node of the game tree is a slice of `order`. Each shot moves the layouts that it hits to the
    slice's end, as children for later, and goes on with the rest, whose scores need only a
    subtraction. A stack holds two kinds of task:

        (start, end, the struck cells)    play this node out
        (0, 0, hash, the misses so far)   all that follows this node is done, so note its misses

    `memo` holds (hash, misses) of solved nodes, and may be shared by calls with the same gains:
    different orders of shots keep meeting in the same endings.
    """
    weights, masks, slots = layouts.weights, layouts.masks, np.uint64(len(memo) - 1)
    order = np.zeros(len(weights), dtype=np.uint32)
    for index in range(len(order)):
        order[index] = index
    hashes, codes = np.zeros(len(order), dtype=np.uint64), np.zeros(len(order), dtype=np.int64)
    scores = np.zeros(len(layouts.live), dtype=np.int64)
    tasks = np.empty((len(order) + len(scores) + 2, 4), dtype=np.uint64)
    zero, misses = np.int64(0), 0
    pending = _push(tasks, zero, zero, len(order), (np.uint64(0), np.uint64(0)))
    while pending:
        pending -= 1
        start, end = np.int64(tasks[pending, 0]), np.int64(tasks[pending, 1])
        if end == 0:
            key, earlier = tasks[pending, 2], tasks[pending, 3]
            memo[key & slots, 0], memo[key & slots, 1] = key, np.uint64(misses) - earlier
            continue
        struck = low, high = tasks[pending, 2], tasks[pending, 3]
        key, weight, afloat = _survey(layouts, order, hashes, start, end, struck)
        # The layouts from `begin` to `stop` have yet to be added to the scores, or taken off them.
        begin, stop, sign = start, end, np.int64(1)
        while afloat and end > start:  # each round is a shot, and the next one follows its miss
            if first < 0:
                if end - start <= 2:  # try the heavier layout, which misses only under the other
                    a, b = order[start], order[end - 1]
                    if masks[0, a] != masks[0, b] or masks[1, a] != masks[1, b]:
                        misses += min(weights[a], weights[b])
                    break
                if memo[key & slots, 0] == key:
                    misses += np.int64(memo[key & slots, 1])  # type: ignore[assignment]
                    break
                pending = _push(tasks, pending, zero, zero, (key, np.uint64(misses)))
            if sign > 0:
                _clear(scores, struck)
            cell = _score(layouts, gains, order, begin, stop, struck, sign, scores)
            if first >= 0:
                cell, first = first, -1
            after = (low | bit(cell), high) if cell < 64 else (low, high | bit(cell))
            hit_from = _fire(layouts, order, codes, start, end, cell, after)
            for index in range(hit_from, end):
                key -= hashes[order[np.uint64(index)]]
                weight -= weights[order[np.uint64(index)]]
            misses += weight
            pending = _branch(order, codes, hit_from, end, after, tasks, pending)
            begin, stop, sign = hit_from, end, np.int64(-1)
            end = hit_from
    return misses


@kernel
def rollout_gains(
    table: Placements, position: Position, chances: Floats, layouts: Layouts, blend: float = 1.0
) -> Ints:
    """`lattice_scores` in the form that a rollout takes, with the lattices frozen."""
    live, piece_cells, sizes = layouts.live, layouts.piece_cells, layouts.piece_sizes
    kinds, wounded = layouts.piece_kinds, layouts.wounded
    gains = np.zeros((len(sizes), 3, piece_cells.shape[1]), dtype=np.int64)
    flat, unit = UNIT * (1 - blend), UNIT * blend
    hidden, memo = cover_of(table, position, chances).spots, lattice_memo(table)
    for piece in range(1, len(sizes)):
        kind = np.int64(kinds[piece])
        length = table.lengths[kind]
        shares = memo.shares[kind] if wounded[piece] else lattice(table, hidden, kind, memo)
        for step in range(sizes[piece]):
            share = 0.0 if wounded[piece] else shares[live[piece_cells[piece, step]]]
            gains[piece, WOUNDED, step] = flat + unit * WOUNDED_WEIGHT
            gains[piece, HIDDEN, step] = flat + unit * hidden_weight(length)
            gains[piece, GUIDED, step] = flat + unit * (
                hidden_weight(length) + lattice_bonus(length) * share
            )
    return gains


def best_shot(
    table: Placements,
    position: Position,
    chances: Floats,
    total: float,
    scores: Floats,
    effort: int,
    blend: float = 1.0,
    prior: Floats | None = None,
) -> int | None:
    """The cell whose rollout misses least, or None if there are still too many layouts.

    `chances` and `total` are the position's `estimate`, and `scores` ranks the candidates.
    `effort` bounds the candidates times the layouts, and `blend` is as in `careful_scores`.
    """
    if cell_chances(table, position, chances).max() > CERTAIN:
        return None
    layouts = list_layouts(table, position, effort // FEWEST_SHOTS, total, prior)
    if layouts is None:
        return None
    live_scores, count = scores[layouts.live], len(layouts.weights)
    shots = np.argsort(-live_scores, kind="stable")[: min(effort // count, MOST_SHOTS)]
    shots = shots[live_scores[shots] >= PLAUSIBLE * live_scores.max()]
    gains, memo = rollout_gains(table, position, chances, layouts, blend), new_memo(layouts)
    return int(layouts.live[min(shots, key=lambda shot: play_out(layouts, gains, shot, memo))])
