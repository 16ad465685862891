"""Every layout that fits a history, listed one by one for search."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from battleship.belief.counting import list_completions
from battleship.belief.estimate import EXPLANATIONS
from battleship.belief.explanations import list_explanations, untouched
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
)
from battleship.game.rules import UNKNOWN
from battleship.support.jit import kernel

MAX_CELLS = 128  # a layout is two words, with one bit for each live cell
MOST_MERGED = 30  # it is rare for more readings of the sinks to leave the same ships afloat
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
def _merge(table: Placements, afloat: NDArray[np.bool_], found: Ints, prior: Floats) -> Floats:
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
def _cut(
    table: Placements, position: Position, afloat: NDArray[np.bool_], rows: Ints, weights: Ints
) -> Layouts:
    """Drop the wrecks, and renumber the placements and cells that are in play."""
    lengths, kinds, cells = table.lengths, table.kinds, table.cells
    results, _, names = position
    named = table.sinks == NAMED or table.sinks == HITS
    piece_of, spots = np.zeros(len(kinds), dtype=np.int64), np.zeros(len(kinds) + 1, np.int64)
    number, live = np.zeros(len(results), dtype=np.int64), np.zeros(len(results), dtype=np.int64)
    widest = 0
    for row in rows:
        ships = 0
        for spot in row:
            ships += afloat[spot]
        widest = max(widest, ships)
    pieces, total = np.zeros((len(rows), widest), dtype=np.uint32), 1
    for index, row in enumerate(rows):
        ships = 0
        for spot in row:
            if not afloat[spot]:
                continue
            if not piece_of[spot]:
                piece_of[spot], spots[total] = total, spot
                total += 1
                for step in range(lengths[kinds[spot]]):
                    number[cells[spot, step]] = 1
            pieces[index, ships] = piece_of[spot]
            ships += 1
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
            for ship in range(widest):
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
    allowed = admissible(table, position)
    if (found := list_explanations(table, position, allowed, EXPLANATIONS)) is None:
        return None
    afloat = np.asarray(np.append(position[0] == UNKNOWN, False)[table.cells].any(axis=1))
    merged = _merge(table, afloat, found, np.ones(len(afloat)) if prior is None else prior)
    distinct = merged > 0
    if total * distinct.sum() > 1.5 * limit * len(found):
        return None
    listed = list_completions(table, untouched(table, position, allowed), found[distinct], limit)
    if listed is None:
        return None
    rows, weights = np.ascontiguousarray(listed[0]), merged[distinct][listed[1]]
    if prior is not None and len(rows):
        weights = weights * np.where(afloat, prior, 1)[rows].prod(axis=1)
        weights = np.ceil(weights * (HEAVIEST / weights.max()))
    layouts = _cut(table, position, afloat, rows, weights.astype(np.int64))
    return layouts if 0 < len(layouts.live) <= MAX_CELLS else None
