"""Every layout that fits a history, listed one by one for search."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from battleship.belief.estimate import EXPLANATIONS
from battleship.belief.explanations import explain, untouched
from battleship.belief.placements import (
    HITS,
    NAMED,
    SILENT,
    Bits,
    Floats,
    Ints,
    Placements,
    Position,
    admissible,
    bit,
    take,
)
from battleship.game.rules import UNKNOWN
from battleship.support.jit import kernel

MAX_CELLS = 128  # a layout is two words, with one bit for each live cell
MOST_MERGED = 30  # it is rare for more readings of the sinks to leave the same ships afloat
STEPS_PER_LAYOUT = 20  # dead ends count against the limit too
HEAVIEST = 1024  # rollouts need whole weights, so a prior's are rounded up on this scale


class Layouts(NamedTuple):
    """What is left of each layout. A *piece* is the unfired part of a ship that is afloat.

    Cells are renumbered: only those that some piece covers are *live*.
    """

    live: Ints  # [live cell] its number on the board
    weights: Ints  # [layout] how many readings of the sinks lead to it, times any prior
    pieces: NDArray[np.uint32]  # [layout, ship] hidden ships shortest first; 0 is padding
    masks: Bits  # [half, layout] the live cells that it covers
    piece_masks: Bits  # [half, piece]
    piece_cells: NDArray[np.uint32]  # [piece, step]
    piece_sizes: Ints  # [piece]
    piece_kinds: Ints  # [piece]
    wounded: Ints  # [piece] 1 if its ship has been hit
    answers: Ints  # [piece] tells apart what sinking it would answer; 0 is a plain hit
    named_hits: bool  # whether a hit also tells its ship from the others


@kernel
def scramble(word: np.uint64) -> np.uint64:
    """A hash of one word, good enough that sums of hashes tell sets apart."""
    word = (word + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return word ^ (word >> np.uint64(32))


@kernel
def _merge(table: Placements, afloat: Ints, found: Ints, prior: Floats) -> Floats:
    """Weights for explanations: of those that differ only in their wrecks, the first takes all.

    Wrecks lie on struck cells, where no hidden ship can be, so they don't shape what is to come.
    """
    kinds = table.kinds
    weights, keys = np.zeros(len(found)), np.zeros(len(found), dtype=np.uint64)
    for index in range(len(found)):
        wrecks = 1.0
        for spot in found[index]:
            if spot >= 0:
                wrecks *= 1.0 if afloat[spot] else prior[spot]
                keys[index] += scramble(np.uint64(spot if afloat[spot] else ~kinds[spot] - 1))
        first = 0
        while keys[first] != keys[index]:
            first += 1
        weights[first] += wrecks
    return weights


@kernel
def _complete(
    table: Placements, position: Position, limit: int, total: float, prior: Floats
) -> tuple[Ints, Floats]:
    """Rows of placements afloat (padded with -1) and their wrecks' weights; none past `limit`."""
    words, kinds, conflicts = table.words, table.kinds, table.conflicts
    fleet = len(table.ship_kinds)
    allowed = admissible(table, position)
    hidden = untouched(table, position, allowed)
    found, _, complete = explain(table, position, allowed, np.int64(EXPLANATIONS), np.bool_(False))
    rows, weights = np.empty((limit, fleet), dtype=np.int64), np.empty(limit)
    if not complete:
        return rows[:0], weights[:0]
    afloat = np.zeros(len(kinds), dtype=np.int64)
    for spot in range(len(kinds)):
        for step in range(table.lengths[kinds[spot]]):
            afloat[spot] |= position[0][table.cells[spot, step]] == UNKNOWN
    merged, distinct = _merge(table, afloat, found, prior), 0
    for weight in merged:
        distinct += weight > 0
    if total * distinct > 1.5 * limit * len(found):
        return rows[:0], weights[:0]
    free = np.zeros((fleet + 1, len(allowed)), dtype=np.uint64)
    wanted, chosen = np.zeros(fleet + 1, dtype=np.int64), np.zeros(fleet + 1, dtype=np.int64)
    count, steps, widest = 0, 0, 0
    for index in range(len(found)):
        if not merged[index]:
            continue
        left, base = table.counts.copy(), 0
        for spot in found[index]:
            if spot >= 0:
                left[kinds[spot]] -= 1
                chosen[base] = spot
                base += afloat[spot]
        ships = base
        for kind in range(len(left) - 1, -1, -1):
            for _ in range(left[kind]):
                wanted[ships] = kind
                ships += 1
        widest = max(widest, ships)
        for word in range(len(allowed)):
            free[base, word] = hidden[word]
            for ship in range(fleet):
                if found[index, ship] >= 0:
                    free[base, word] &= ~conflicts[found[index, ship], word]
        depth = base
        while depth >= base:
            steps += 1
            if count == limit or steps > STEPS_PER_LAYOUT * limit:
                return rows[:0], weights[:0]
            if depth == ships:
                for ship in range(fleet):
                    rows[count, ship] = chosen[ship] if ship < ships else -1
                weights[count] = merged[index]
                count += 1
                depth -= 1
                continue
            kind = wanted[depth]
            spot = chosen[depth] = take(free, depth, words[kind], words[kind + 1])
            if spot < 0:
                depth -= 1
                continue
            if depth + 1 < ships:
                for word in range(len(allowed)):
                    free[depth + 1, word] = free[depth, word] & ~conflicts[spot, word]
            depth += 1
    return rows[:count, :widest], weights[:count]


@kernel
def _cut(table: Placements, position: Position, rows: Ints, weights: Ints) -> Layouts:
    """Renumber the placements and cells that are in play."""
    lengths, kinds, cells = table.lengths, table.kinds, table.cells
    results, _, names = position
    named = table.sinks == NAMED or table.sinks == HITS
    piece_of, spots = np.zeros(len(kinds) + 1, dtype=np.int64), np.zeros(len(kinds) + 1, np.int64)
    number, live = np.zeros(len(results), dtype=np.int64), np.zeros(len(results), dtype=np.int64)
    pieces, total = np.zeros(rows.shape, dtype=np.uint32), 1
    for row in range(len(rows)):
        for ship in range(rows.shape[1]):
            spot = rows[row, ship]
            if spot >= 0 and not piece_of[spot]:
                piece_of[spot], spots[total] = total, spot
                total += 1
                for step in range(lengths[kinds[spot]]):
                    number[cells[spot, step]] = 1
            pieces[row, ship] = piece_of[spot]
    alive = 0
    for cell in range(len(results)):
        if number[cell] and results[cell] == UNKNOWN:
            number[cell], live[alive] = alive, cell
            alive += 1
    piece_masks = np.zeros((2, total), dtype=np.uint64)
    piece_cells = np.zeros((total, cells.shape[1]), dtype=np.uint32)
    sizes, piece_kinds = np.zeros(total, dtype=np.int64), np.zeros(total, dtype=np.int64)
    wounded, answers = np.zeros(total, dtype=np.int64), np.zeros(total, dtype=np.int64)
    for piece in range(1, total):
        piece_kinds[piece] = kinds[spots[piece]]
        answers[piece] = 1 + piece_kinds[piece] if named else table.sinks != SILENT
        for step in range(lengths[piece_kinds[piece]]):
            cell = cells[spots[piece], step]
            if results[cell] == UNKNOWN:
                piece_masks[number[cell] >> 6 & 1, piece] |= bit(number[cell])
                piece_cells[piece, sizes[piece]] = number[cell]
                sizes[piece] += 1
            else:
                wounded[piece] = 1
                if names[cell] >= 0:
                    answers[piece] = 1 + len(lengths) + names[cell]
    masks = np.zeros((2, len(rows)), dtype=np.uint64)
    for half in range(2):
        for row in range(len(rows)):
            for ship in range(rows.shape[1]):
                masks[half, row] |= piece_masks[half, pieces[row, ship]]
    return Layouts(
        live[:alive],
        weights,
        pieces,
        masks,
        piece_masks,
        piece_cells,
        sizes,
        piece_kinds,
        wounded,
        answers,
        table.sinks == HITS,
    )


def list_layouts(
    table: Placements,
    position: Position,
    limit: int,
    total: float = 0.0,
    prior: Floats | None = None,
) -> Layouts | None:
    """The layouts, or None if there are none, `limit` or more, or too many live cells.

    An estimate of their `total` lets it give up sooner.
    """
    if total > MOST_MERGED * limit:
        return None
    rows, weights = _complete(
        table, position, limit, total, np.ones(len(table.kinds)) if prior is None else prior
    )
    if prior is not None and len(rows):
        weights = weights * np.append(prior, 1)[rows].prod(axis=1)
        weights = np.ceil(weights * (HEAVIEST / weights.max()))
    layouts = _cut(table, position, rows, weights.astype(np.int64))
    return layouts if 0 < len(layouts.live) <= MAX_CELLS else None
