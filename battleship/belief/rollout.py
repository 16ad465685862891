"""Playing a simple policy out against every listed layout at once."""

import numpy as np

from battleship.belief.layouts import Layouts, scramble
from battleship.belief.placements import Bits, Ints, bit, lowest, without_lowest
from battleship.support.jit import kernel

WOUNDED, HIDDEN, GUIDED = range(3)  # what a piece is within one layout
CELL_BITS = 7  # a score's low bits hold its cell, so a plain maximum finds the best
FIRED = -(1 << 60)


def new_memo(layouts: Layouts) -> Bits:
    """An empty table for `play_out`."""
    return np.zeros((1 << (2 * len(layouts.weights) + 256).bit_length(), 2), dtype=np.uint64)


@kernel
def play_out(layouts: Layouts, gains: Ints, first: int, memo: Bits) -> int:
    """The misses of a greedy policy, summed over the layouts by weight.

    The policy fires at live cell `first` (unless it is -1), and from then on where the pieces of
    the remaining layouts add up to most. `gains[piece, state, step]` is what a piece adds to a
    cell; a layout's shortest hidden ship is the GUIDED one.

    A node of the game tree is a slice of `order`. Each shot moves the layouts that it hits to the
    slice's end, as children for later, and goes on with the rest, whose scores need only a
    subtraction. `memo` holds (hash, misses) of solved nodes, and may be shared by calls with the
    same gains: different orders of shots keep meeting in the same endings.
    """
    live, weights, pieces, masks, piece_masks, piece_cells, sizes, _, wounded, answers, _ = layouts
    ships, slots = pieces.shape[1], np.uint64(len(memo) - 1)
    order = np.zeros(len(weights), dtype=np.uint32)
    for index in range(len(order)):
        order[index] = index
    hashes, codes = np.zeros(len(order), dtype=np.uint64), np.zeros(len(order), dtype=np.int64)
    scores = np.zeros(len(live), dtype=np.int64)
    # (start, end, two words of struck cells) opens a node; (0, 0, hash, misses so far) closes one.
    tasks = np.empty((len(order) + len(live) + 2, 4), dtype=np.uint64)
    tasks[0, 0], tasks[0, 1], tasks[0, 2], tasks[0, 3] = 0, len(order), 0, 0
    pending, misses = 1, 0
    while pending:
        pending -= 1
        start, end = np.int64(tasks[pending, 0]), np.int64(tasks[pending, 1])
        low, high = tasks[pending, 2], tasks[pending, 3]
        if end == 0:
            memo[low & slots, 0], memo[low & slots, 1] = low, np.uint64(misses) - high
            continue
        key, weight, rest = np.uint64(0), 0, np.uint64(0)
        for index in range(start, end):
            layout = order[np.uint64(index)]
            one, two = masks[0, layout] & ~low, masks[1, layout] & ~high
            hashes[layout] = scramble(one + scramble(two)) * np.uint64(weights[layout])
            key += hashes[layout]
            weight += weights[layout]
            rest |= one | two
        # The layouts from `begin` to `stop` have yet to be added to the scores, or taken off them.
        begin, stop, sign = start, end, 1
        while rest and end > start:
            if first < 0:
                if end - start <= 2:
                    a, b = order[start], order[end - 1]
                    if (masks[0, a] ^ masks[0, b]) | (masks[1, a] ^ masks[1, b]):
                        misses += min(weights[a], weights[b])
                    break
                if memo[key & slots, 0] == key:
                    misses += np.int64(memo[key & slots, 1])  # type: ignore[assignment]
                    break
                tasks[pending, 0], tasks[pending, 1] = 0, 0
                tasks[pending, 2], tasks[pending, 3] = key, misses
                pending += 1

            if sign > 0:
                for cell in range(len(scores)):
                    scores[cell] = cell
                for offset, struck in ((0, low), (64, high)):
                    while struck:
                        scores[offset + lowest(struck)] = FIRED
                        struck = without_lowest(struck)
            for index in range(begin, stop):
                layout, state = order[np.uint64(index)], GUIDED
                factor = sign * weights[layout] << CELL_BITS
                for ship in range(ships):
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
            cell = top % (1 << CELL_BITS) if first < 0 else first
            first = -1

            half, shot = np.uint64(cell >> 6), bit(cell)
            now_low, now_high = (low, high | shot) if half else (low | shot, high)
            stop, sign = end, -1
            for index in range(end - 1, start - 1, -1):
                layout = order[np.uint64(index)]
                if masks[half, layout] & shot:
                    end -= 1
                    order[np.uint64(index)], order[np.uint64(end)] = order[np.uint64(end)], layout
                    key -= hashes[layout]
                    weight -= weights[layout]
                    for ship in range(ships):
                        piece = pieces[layout, ship]
                        if piece_masks[half, piece] & shot:
                            afloat = piece_masks[0, piece] & ~now_low
                            afloat |= piece_masks[1, piece] & ~now_high
                            codes[layout] = 0 if afloat else answers[piece]
            misses += weight

            begin = child = end
            while child < stop:
                code, split = codes[order[child]], child
                for index in range(child, stop):
                    layout = order[np.uint64(index)]
                    if codes[layout] == code:
                        order[np.uint64(index)] = order[np.uint64(split)]
                        order[np.uint64(split)] = layout
                        split += 1
                if split - child > 1:
                    tasks[pending, 0], tasks[pending, 1] = child, split
                    tasks[pending, 2], tasks[pending, 3] = now_low, now_high
                    pending += 1
                child = split
    return misses
