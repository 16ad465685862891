"""Scores for cells from the chances of placements: plain greedy, or favouring a lattice.

A game lasts until its last ship is found, and that is usually the shortest. So lattice scores
count the shortest hidden ship extra where a cell lies on its lattice, and count less the ships
that will turn up anyway.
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
from battleship.search.lattices import Memo, lattice, lattice_memo
from battleship.support.jit import kernel

WOUNDED_WEIGHT = 0.75
NEARLY_CERTAIN = 0.9  # no lattice outweighs such a hit, so none is worked out
NEGLIGIBLE = 0.02  # a ship that is less likely than this to be the shortest hidden gets no lattice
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
