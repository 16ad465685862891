"""Scores for cells from the chances of placements: plain greedy, or favouring a lattice.

A game lasts until its last ship is found, and that is usually the shortest. So lattice scores
count the shortest hidden ship extra where a cell lies on its lattice, and count less the ships
that will turn up anyway.

A *lattice* is a small set of cells that between them would catch a hidden ship wherever it lies,
such as one colour of a checkerboard for a ship of length 2. Misses and wrecks bend it, and belief
propagation follows the bends.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from battleship.belief.placements import (
    Bits,
    Floats,
    Placements,
    Position,
    lowest,
    unsigned,
    without_lowest,
)
from battleship.game.rules import HIT, UNKNOWN
from battleship.support.jit import kernel

PRICE, ESCAPE = 0.1, 0.02
SWEEPS, SWEEPS_FOR_PAIRS = 5, 12  # pairs pass news on more slowly
WOUNDED_WEIGHT = 0.75
NEARLY_CERTAIN = 0.9  # no lattice outweighs such a hit, so none is worked out
NEGLIGIBLE = 0.02  # a ship that is less likely than this to be the shortest hidden gets no lattice


class Memo(NamedTuple):
    """Each kind's latest lattice. A shot's outcomes mostly leave hidden ships the same spots."""

    hidden: Bits
    shares: Floats  # [kind, cell]


@kernel
def lattice_memo(table: Placements) -> Memo:
    """An empty memo."""
    shares = np.zeros((len(table.counts), len(table.through)))
    return Memo(np.zeros(table.words[-1], dtype=np.uint64), shares)


@kernel
def _settle(spots: NDArray[np.uint32], messages: Floats, odds: Floats) -> None:
    """Pass messages. Every third placement in turn, as neighbours would wait for each other."""
    length = spots.shape[1]
    without = np.zeros(length)
    for sweep in range(3 * SWEEPS):
        for index in range(sweep % 3, len(spots), 3):
            row, spared = np.uint64(index), 1.0
            for step in range(length):
                without[step] = odds[spots[row, step]] * messages[row, step]
                spared *= 1 + without[step]
            lost = (1 - ESCAPE) / spared
            for step in range(length):
                messages[row, step] = 1 - lost * (1 + without[step])
                odds[spots[row, step]] = without[step] / messages[row, step]


@kernel
def _settle_pairs(spots: NDArray[np.uint32], messages: Floats, odds: Floats) -> None:
    """The same, unrolled for length 2, where most of the time goes."""
    for sweep in range(3 * SWEEPS_FOR_PAIRS):
        for row in range(unsigned(sweep % 3), unsigned(len(spots)), unsigned(3)):
            a, b = spots[row, 0], spots[row, 1]
            without_a, without_b = odds[a] * messages[row, 0], odds[b] * messages[row, 1]
            lost = (1 - ESCAPE) / ((1 + without_a) * (1 + without_b))
            to_a, to_b = 1 - lost * (1 + without_a), 1 - lost * (1 + without_b)
            messages[row, 0], messages[row, 1] = to_a, to_b
            odds[a], odds[b] = without_a / to_a, without_b / to_b


@kernel
def _settle_triples(spots: NDArray[np.uint32], messages: Floats, odds: Floats) -> None:
    """And for length 3."""
    for sweep in range(3 * SWEEPS):
        for row in range(unsigned(sweep % 3), unsigned(len(spots)), unsigned(3)):
            a, b, c = spots[row, 0], spots[row, 1], spots[row, 2]
            x, y = odds[a] * messages[row, 0], odds[b] * messages[row, 1]
            z = odds[c] * messages[row, 2]
            lost = (1 - ESCAPE) / ((1 + x) * (1 + y) * (1 + z))
            to_a, to_b, to_c = 1 - lost * (1 + x), 1 - lost * (1 + y), 1 - lost * (1 + z)
            messages[row, 0], messages[row, 1], messages[row, 2] = to_a, to_b, to_c
            odds[a], odds[b], odds[c] = x / to_a, y / to_b, z / to_c


@kernel
def lattice(table: Placements, hidden: Bits, kind: int | np.int64, memo: Memo) -> Floats:
    """Each cell's chance of being in a random set that is small and catches most placements.

    A set's weight has a factor PRICE for each of its cells, and a factor ESCAPE for each
    `hidden` placement of this kind that it fails to touch. `messages[placement, step]` is the
    inverse of the factor by which a placement raises the odds of one of its cells. The
    result is a row of `memo`.
    """
    cells, length = table.cells, table.lengths[kind]
    first, end = table.words[kind], table.words[kind + 1]
    odds, known = memo.shares[kind], True
    for word in range(first, end):
        known, memo.hidden[word] = known and memo.hidden[word] == hidden[word], hidden[word]
    if known:
        return odds
    spots, count = np.empty((64 * (end - first), length), dtype=np.uint32), 0
    odds[:], messages = 0, np.empty(spots.shape)
    for word in range(first, end):
        rest = hidden[word]
        while rest:
            spot, row = unsigned(64 * word + lowest(rest)), unsigned(count)
            rest, count = without_lowest(rest), count + 1
            for step in range(length):
                spots[row, step], messages[row, step] = cells[spot, step], 1
                odds[spots[row, step]] = PRICE
    if length == 2:
        _settle_pairs(spots[:count], messages, odds)
    elif length == 3:
        _settle_triples(spots[:count], messages, odds)
    else:
        _settle(spots[:count], messages, odds)
    for cell in range(len(odds)):
        odds[cell] /= 1 + odds[cell]
    return odds


# The ships to expect, and the sums of their placements' squared chances, which tell how sure it is.
HIDDEN_SHIPS, HIDDEN_SQUARES, WOUNDED_SHIPS, WOUNDED_SQUARES = range(4)


class Cover(NamedTuple):
    """The chances of placements, added up by unfired cell."""

    wounded: Floats  # [cell] the chance of a ship that has been hit
    sinking: Floats  # [cell] the chance of a wounded ship's last cell
    hidden: Floats  # [kind, cell] the chance of a ship that has not
    spots: Bits  # the placements where a hidden ship has a chance
    totals: Floats  # [kind, column] sums of chances, in the four columns above


@kernel
def hidden_weight(length: int) -> float:
    """What a hidden ship counts for, off its lattice."""
    return 1.0 if length <= 3 else 0.75 if length == 4 else 0.55


@kernel
def lattice_bonus(length: int) -> float:
    """What the shortest hidden ship counts for on top of that, on its lattice."""
    return 2.0 if length == 2 else 1.0


@kernel
def cover_of(table: Placements, position: Position, chances: Floats) -> Cover:
    """Tell the hidden ships from the wounded, and add up each cell's chances of both."""
    results, lengths, words, cells = position[0], table.lengths, table.words, table.cells
    maps, totals = np.zeros((len(lengths) + 2, len(results))), np.zeros((len(lengths), 4))
    through, spots = table.through, np.zeros(words[-1], dtype=np.uint64)
    for cell in range(len(results)):
        if results[cell] >= HIT:
            for word in range(len(spots)):
                spots[word] |= through[cell, word]
    for kind in range(len(lengths)):
        length, total, squares = lengths[kind], 0.0, 0.0
        for word in range(words[kind], words[kind + 1]):
            likely = np.uint64(0)
            for index in range(64):
                likely |= np.uint64(chances[unsigned(64 * word + index)] > 0) << np.uint64(index)
            struck = likely & spots[word]
            rest = spots[word] = likely & ~struck
            while rest:
                spot = unsigned(64 * word + lowest(rest))
                rest, chance = without_lowest(rest), chances[spot]
                total, squares = total + chance, squares + chance * chance
                for step in range(length):
                    maps[kind + 2, unsigned(cells[spot, step])] += chance
            while struck:
                spot = unsigned(64 * word + lowest(struck))
                struck, chance, unfired = without_lowest(struck), chances[spot], 0
                for step in range(length):
                    unfired += results[unsigned(cells[spot, step])] == UNKNOWN
                totals[kind, WOUNDED_SHIPS] += chance * (unfired > 0)
                totals[kind, WOUNDED_SQUARES] += chance * chance * (unfired > 0)
                for step in range(length):
                    at = unsigned(cells[spot, step])
                    maps[0, at] += chance * (results[at] == UNKNOWN)
                    maps[1, at] += chance * ((results[at] == UNKNOWN) & (unfired == 1))
        totals[kind, HIDDEN_SHIPS], totals[kind, HIDDEN_SQUARES] = total, squares
    return Cover(maps[0], maps[1], maps[2:], spots, totals)


@kernel
def hit_chances_of(cover: Cover) -> Floats:
    """Each unfired cell's chance of any ship."""
    scores, hidden = cover.wounded.copy(), cover.hidden
    for kind in range(len(hidden)):
        for cell in range(len(scores)):
            scores[cell] += hidden[kind, cell]
    return scores


@kernel
def add_features(out: NDArray[np.float32], start: int, values: tuple[float, ...]) -> int:
    """Add `values` to a network's inputs from `start` on, and return where they end."""
    for index, value in enumerate(values):
        out[start + index] += value
    return start + len(values)


@kernel
def cell_chances(table: Placements, position: Position, chances: Floats) -> Floats:
    """Each unfired cell's chance of a hit."""
    return hit_chances_of(cover_of(table, position, chances))


@kernel
def favour_lattice(table: Placements, cover: Cover, memo: Memo) -> Floats:
    """`lattice_scores`, from a cover."""
    scores, hidden, none_shorter = cover.wounded.copy(), cover.hidden, 1.0
    for cell in range(len(scores)):
        if scores[cell] > NEARLY_CERTAIN:
            none_shorter = 0.0
        scores[cell] *= WOUNDED_WEIGHT
    for kind in range(len(hidden) - 1, -1, -1):
        length, ships = table.lengths[kind], cover.totals[kind, HIDDEN_SHIPS]
        for cell in range(len(scores)):
            scores[cell] += hidden_weight(length) * hidden[kind, cell]
        if none_shorter * ships > NEGLIGIBLE:
            shares = lattice(table, cover.spots, kind, memo)
            bonus = none_shorter * lattice_bonus(length)
            for cell in range(len(scores)):
                scores[cell] += bonus * shares[cell] * hidden[kind, cell]
        none_shorter *= max(1 - ships, 0.0)
    return scores


@kernel
def lattice_scores(table: Placements, position: Position, chances: Floats) -> Floats:
    """Hit chances that favour a lattice for the shortest hidden ship."""
    return favour_lattice(table, cover_of(table, position, chances), lattice_memo(table))


@kernel
def careful_scores(table: Placements, position: Position, chances: Floats, blend: float) -> Floats:
    """Hit chances, with a share `blend` of lattice scores unless a wounded ship is the best target.

    With many short ships, lattice scores alone would leave every wounded one for later.
    """
    cover = cover_of(table, position, chances)
    scores, best = hit_chances_of(cover), 0
    for cell in range(len(scores)):
        if scores[cell] > scores[best]:
            best = cell
    if blend and 2 * cover.wounded[best] <= scores[best]:
        full = favour_lattice(table, cover, lattice_memo(table))
        for cell in range(len(scores)):
            scores[cell] += blend * (full[cell] - scores[cell])
    return scores
