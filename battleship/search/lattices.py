"""Small sets of cells that between them would catch a hidden ship wherever it lies.

On an open board these are lattices, such as one colour of a checkerboard for a ship of length 2.
Misses and wrecks bend them, and belief propagation follows the bends.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from battleship.belief.placements import Bits, Floats, Placements, lowest, unsigned, without_lowest
from battleship.support.jit import kernel

PRICE, ESCAPE = 0.1, 0.02
SWEEPS, SWEEPS_FOR_PAIRS = 5, 12  # pairs pass news on more slowly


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
