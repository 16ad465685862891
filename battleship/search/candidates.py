"""The lattice hunter's best few cells, each summed up in numbers for a network to choose by.

The numbers suit the contest's fleet, whose last two kinds are the ships of length 3 and 2.
"""

import numpy as np
from numpy.typing import NDArray

from battleship.belief.placements import (
    Floats,
    Ints,
    Placements,
    Position,
    lowest,
    popcount,
    without_lowest,
)
from battleship.game.rules import MISS, UNKNOWN
from battleship.search.hunting import NEGLIGIBLE, Cover, hit_chances_of, tilted
from battleship.search.lattices import Memo, lattice
from battleship.support.jit import kernel

Inputs = NDArray[np.float32]

MOST_CANDIDATES, WEAKEST = 12, 0.4  # a candidate scores at least this share of the best
OF_POSITION, INPUTS = 12, 47  # the inputs that all candidates share come first
THREE, TWO = 2, 3  # kinds
BORDER = 2
CHANCE, WOUNDED, PAIR, FIRED, LATTICE_3, LATTICE_2 = range(6)  # the planes of `_planes`
BESIDE = ((1, 0), (-1, 0), (0, 1), (0, -1))
DIAGONAL = ((1, 1), (1, -1), (-1, 1), (-1, -1))
STRIPES = ((2, 1), (3, 1), (3, 2), (4, 1), (4, 3))  # (n, k): a cell's colour is (x + k * y) % n


@kernel
def _best_cells(scores: Floats) -> Ints:
    """The candidates, best first."""
    cells, count, least = np.zeros(MOST_CANDIDATES + 1, dtype=np.int64), 0, WEAKEST * scores.max()
    for cell in range(len(scores)):
        if scores[cell] > least:
            place = count
            while place and scores[cells[place - 1]] < scores[cell]:
                cells[place], place = cells[place - 1], place - 1
            cells[place], count = cell, min(count + 1, MOST_CANDIDATES)
    return cells[:count]


@kernel
def _planes(table: Placements, position: Position, cover: Cover, memo: Memo, width: int) -> Floats:
    """What a cell's neighbours are asked, indexed [y, x, plane], inside a border of zeros."""
    results, chances, hidden = position[0], hit_chances_of(cover), cover.hidden
    planes = np.zeros((len(results) // width + 2 * BORDER, width + 2 * BORDER, 6))
    has_three, has_two = cover.sums[THREE, 0, 0] > NEGLIGIBLE, cover.sums[TWO, 0, 0] > NEGLIGIBLE
    for kind in range(TWO - has_three, TWO + has_two):
        lattice(table, cover.spots, kind, memo)
    for row in range(len(results) // width):
        for column in range(width):
            cell, y, x = column + width * row, row + BORDER, column + BORDER
            planes[y, x, CHANCE], planes[y, x, WOUNDED] = chances[cell], cover.wounded[cell]
            planes[y, x, PAIR] = has_two and hidden[TWO, cell] > 0
            planes[y, x, FIRED] = results[cell] != UNKNOWN
            planes[y, x, LATTICE_3] = has_three * memo.shares[THREE, cell]
            planes[y, x, LATTICE_2] = has_two * memo.shares[TWO, cell]
    return planes


@kernel
def _describe_around(planes: Floats, x: int, y: int, best_chance: float, out: Inputs) -> None:
    """Add 16 numbers on a cell's lattices and its surroundings."""
    out[0], out[1] = 2 * planes[y, x, LATTICE_3], 2 * planes[y, x, LATTICE_2]
    for right, up in BESIDE:
        u, v, pairs = x + right, y + up, 0.0  # the spots left to a 2-ship on this neighbour
        for across, along in BESIDE:
            pairs += planes[v, u, PAIR] * planes[v + along, u + across, PAIR]
        out[2] += planes[v, u, LATTICE_3]
        out[3] += planes[v, u, LATTICE_2]
        out[4] += planes[v, u, CHANCE] / best_chance / 2
        out[5] += planes[v, u, WOUNDED]
        out[6] += (planes[v, u, CHANCE] > 0) - 0.75
        out[7] += planes[y, x, PAIR] * planes[v, u, PAIR] / 2
        out[8] += pairs == 1
        out[9] += pairs == 2
        out[10] += planes[v + up, u + right, CHANCE] / best_chance / 2
        out[11] += planes[v + up, u + right, FIRED]
    for right, up in DIAGONAL:
        u, v = x + right, y + up
        out[12] += planes[v, u, CHANCE] / best_chance / 2
        out[13] += planes[v, u, FIRED]
        out[14] += (planes[v + up, u, FIRED] + planes[v, u + right, FIRED]) / 2
        out[15] += planes[v, u, LATTICE_2] / 2


@kernel
def _lopsidedness(table: Placements, chances: Floats, cell: int) -> float:
    """0 if a ship on this cell would as likely lie as stand, and 1 if its direction is known."""
    lean, total = 0.0, 1e-12
    for word in range(table.through.shape[1]):
        rest = table.through[cell, word]
        while rest:
            spot, rest = 64 * word + lowest(rest), without_lowest(rest)
            lying = table.cells[spot, 1] == table.cells[spot, 0] + 1
            lean, total = lean + chances[spot] * (2 * lying - 1), total + chances[spot]
    return abs(lean) / total


@kernel
def candidates(
    table: Placements,
    position: Position,
    chances: Floats,
    layouts: float,
    cover: Cover,
    memo: Memo,
    width: int,
) -> tuple[Floats, Ints, Inputs]:
    """The `lattice_scores`, the best cells by them, and those cells' inputs.

    `chances` and `layouts` are the position's `estimate`, and `cover` is their `cover_of`.
    """
    results, scores = position[0], tilted(table, cover, memo)
    cells = _best_cells(scores)
    inputs = np.zeros((len(cells), INPUTS), dtype=np.float32)
    if len(cells) < 2:
        return scores, cells, inputs
    planes, height = _planes(table, position, cover, memo, width), len(results) // width
    best_chance, hidden = hit_chances_of(cover).max(), cover.hidden
    colours, misses, turn = np.zeros((len(STRIPES), 4)), 0, 0
    for cell in range(len(results)):
        turn += results[cell] != UNKNOWN
        if results[cell] == MISS:
            misses += 1
            for stripe, (period, slant) in enumerate(STRIPES):
                colours[stripe, (cell % width + slant * (cell // width)) % period] += 1
    shared = inputs[0]
    shared[0], shared[1], shared[2] = 1, turn / 12 - 2, np.log1p(layouts) / 6 - 2
    shared[3], shared[4] = 2 * cover.wounded.max(), 3 * best_chance - 1
    for kind in range(len(hidden)):
        shared[5 + kind] = 1.5 * cover.sums[kind, 0, 0] - 0.75
        shared[9] += cover.sums[kind, 1, 0]
    for kind in (THREE, TWO):
        for word in range(table.words[kind], table.words[kind + 1]):
            shared[10 + kind - THREE] += popcount(cover.spots[word]) / 80
    peak_3, peak_2 = hidden[THREE].max() + 0.005, hidden[TWO].max() + 0.005
    for row, cell in enumerate(cells):
        for column in range(OF_POSITION):
            inputs[row, column] = shared[column]
        out, x, y = inputs[row, OF_POSITION:], cell % width, cell // width
        chance = planes[y + BORDER, x + BORDER, CHANCE]
        out[0], out[1] = (
            4 * np.log(scores[cell] / scores[cells[0]]),
            3 * np.log(chance / best_chance),
        )
        out[2], out[3] = 4 * cover.wounded[cell], 4 * cover.sinking[cell]
        for kind in range(len(hidden)):
            out[4 + kind] = 2 * hidden[kind, cell] / best_chance
        out[8], out[9] = hidden[THREE, cell] / peak_3, hidden[TWO, cell] / peak_2
        out[10] = 2 * _lopsidedness(table, chances, cell)
        for margin in (min(x, width - 1 - x), min(y, height - 1 - y)):
            out[11] += margin == 0
            out[12] += margin == 1
            out[13] += (margin - 2) / 3
        for stripe, (period, slant) in enumerate(STRIPES):
            alike = colours[stripe, (x + slant * y) % period]
            out[14 + stripe] = 3 * (alike - misses / period) / (misses + 2)
        _describe_around(planes, x + BORDER, y + BORDER, best_chance, out[19:])
    return scores, cells, inputs
