"""The lattice hunter's best few cells, each summed up in numbers for a network to choose by.

The numbers suit the contest's fleet. Their order and their scales, which bring each to about the
range -1 to 1, are those that the shipped network learned with.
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
from battleship.search.hunting import (
    HIDDEN_SHIPS,
    NEGLIGIBLE,
    WOUNDED_SHIPS,
    Cover,
    Memo,
    add_features,
    favour_lattice,
    hit_chances_of,
    lattice,
)
from battleship.support.jit import kernel

Inputs = NDArray[np.float32]

MOST_CANDIDATES, WEAKEST = 12, 0.4  # a candidate scores at least this share of the best
OF_POSITION, INPUTS = 12, 47  # the inputs that all candidates share come first
FIVE, FOUR, THREE, TWO = range(4)  # the kinds, by their lengths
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
    has_three = cover.totals[THREE, HIDDEN_SHIPS] > NEGLIGIBLE
    has_two = cover.totals[TWO, HIDDEN_SHIPS] > NEGLIGIBLE
    for kind, wanted in ((THREE, has_three), (TWO, has_two)):
        if wanted:
            lattice(table, cover.spots, np.int64(kind), memo)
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
    """A cell's lattice shares, then sums over the four cells beside it, and the four diagonal."""
    start = add_features(out, 0, (2 * planes[y, x, LATTICE_3], 2 * planes[y, x, LATTICE_2]))
    for right, up in BESIDE:
        u, v, pairs = x + right, y + up, 0.0  # the placements left to a 2-ship on this neighbour
        for across, along in BESIDE:
            pairs += planes[v, u, PAIR] * planes[v + along, u + across, PAIR]
        beside = (
            planes[v, u, LATTICE_3],
            planes[v, u, LATTICE_2],
            planes[v, u, CHANCE] / best_chance / 2,
            planes[v, u, WOUNDED],
            (planes[v, u, CHANCE] > 0) - 0.75,  # whether it may hold a ship
            planes[y, x, PAIR] * planes[v, u, PAIR] / 2,  # whether the 2-ship may lie on both
            np.float64(pairs == 1),
            np.float64(pairs == 2),
            planes[v + up, u + right, CHANCE] / best_chance / 2,  # of the cell beyond it
            planes[v + up, u + right, FIRED],
        )
        end = add_features(out, start, beside)
    for right, up in DIAGONAL:
        u, v = x + right, y + up
        diagonal = (
            planes[v, u, CHANCE] / best_chance / 2,
            planes[v, u, FIRED],
            (planes[v + up, u, FIRED] + planes[v, u + right, FIRED]) / 2,  # a knight's move away
            planes[v, u, LATTICE_2] / 2,
        )
        add_features(out, end, diagonal)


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
def _describe_position(
    table: Placements, cover: Cover, turn: int, layouts: float, best_chance: float, out: Inputs
) -> None:
    """The inputs that all candidates share."""
    overall = (1.0, turn / 12 - 2, np.log1p(layouts) / 6 - 2, 2 * cover.wounded.max())
    at = add_features(out, 0, (*overall, 3 * best_chance - 1))
    for kind in (FIVE, FOUR, THREE, TWO):
        at = add_features(out, at, (1.5 * cover.totals[kind, HIDDEN_SHIPS] - 0.75,))
    for kind in (FIVE, FOUR, THREE, TWO):
        out[at] += cover.totals[kind, WOUNDED_SHIPS]
    for kind in (THREE, TWO):  # the placements left to each of the short kinds
        at += 1
        for word in range(table.words[kind], table.words[kind + 1]):
            out[at] += popcount(cover.spots[word]) / 80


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

    `chances` and `layouts` are the position's `estimate`, and `cover` is their `cover_of`. A row of
    inputs tells of the position, the cell, its edges, its stripes and its surroundings, in turn.
    """
    results, scores = position[0], favour_lattice(table, cover, memo)
    cells = _best_cells(scores)
    inputs = np.zeros((len(cells), INPUTS), dtype=np.float32)
    if len(cells) < 2:
        return scores, cells, inputs
    planes, height = _planes(table, position, cover, memo, width), len(results) // width
    best_chance, hidden = hit_chances_of(cover).max(), cover.hidden
    peak_3, peak_2 = hidden[THREE].max() + 0.005, hidden[TWO].max() + 0.005
    misses_by_colour, misses, turn = np.zeros((len(STRIPES), 4)), 0, 0
    for cell in range(len(results)):
        turn += results[cell] != UNKNOWN
        if results[cell] == MISS:
            misses += 1
            for stripe, (period, slant) in enumerate(STRIPES):
                misses_by_colour[stripe, (cell % width + slant * (cell // width)) % period] += 1
    _describe_position(table, cover, turn, layouts, best_chance, inputs[0])
    for row, cell in enumerate(cells):
        out, x, y = inputs[row], cell % width, cell // width
        for column in range(OF_POSITION):
            out[column] = inputs[0, column]
        of_cell = (
            4 * np.log(scores[cell] / scores[cells[0]]),
            3 * np.log(planes[y + BORDER, x + BORDER, CHANCE] / best_chance),
            4 * cover.wounded[cell],
            4 * cover.sinking[cell],
            2 * hidden[FIVE, cell] / best_chance,
            2 * hidden[FOUR, cell] / best_chance,
            2 * hidden[THREE, cell] / best_chance,
            2 * hidden[TWO, cell] / best_chance,
            hidden[THREE, cell] / peak_3,
            hidden[TWO, cell] / peak_2,
            2 * _lopsidedness(table, chances, cell),
        )
        start = add_features(out, OF_POSITION, of_cell)
        for margin in (min(x, width - 1 - x), min(y, height - 1 - y)):  # to the nearest edges
            at = add_features(
                out, start, (np.float64(margin == 0), np.float64(margin == 1), (margin - 2) / 3)
            )
        for stripe, (period, slant) in enumerate(STRIPES):
            surplus = misses_by_colour[stripe, (x + slant * y) % period] - misses / period
            at = add_features(out, at, (3 * surplus / (misses + 2),))
        _describe_around(planes, x + BORDER, y + BORDER, best_chance, out[at:])
    return scores, cells, inputs
