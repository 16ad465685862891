"""Scores for cells from the chances of placements: plain greedy, or tilted towards a lattice.

A game lasts until its last ship is found, and that is usually the shortest. So the tilted scores
count the shortest hidden ship extra where a cell lies on its lattice, and count less the ships
that will turn up anyway.
"""

import numpy as np

from battleship.belief.placements import Floats, Placements, Position
from battleship.game.rules import UNKNOWN
from battleship.search.lattices import lattice
from battleship.support.jit import kernel

WOUNDED_WEIGHT = 0.75
NEARLY_CERTAIN = 0.9  # no lattice outweighs such a hit, so none is worked out
NEGLIGIBLE = 0.02  # a ship that is less likely than this to be the shortest hidden gets no lattice


@kernel
def hidden_weight(length: int) -> float:
    """What a hidden ship counts for, off its lattice."""
    return 1.0 if length <= 3 else 0.75 if length == 4 else 0.55


@kernel
def lattice_bonus(length: int) -> float:
    """What the shortest hidden ship counts for on top of that, on its lattice."""
    return 2.0 if length == 2 else 1.0


@kernel
def _split(table: Placements, position: Position, chances: Floats) -> tuple[Floats, Floats]:
    """Each unfired cell's chance of holding a wounded ship, and a hidden ship of each kind."""
    results, lengths, words, cells = position[0], table.lengths, table.words, table.cells
    wounded, hidden = np.zeros(len(results)), np.zeros((len(lengths), len(results)))
    # Kind by kind, so that the inner loops keep one length and the processor can predict them.
    for kind, length in enumerate(lengths):
        for spot in range(64 * words[kind], 64 * words[kind + 1]):
            if chances[spot] > 0:
                struck = 0
                for step in range(length):
                    struck |= results[np.uint64(cells[spot, step])]
                for step in range(length):
                    cell = np.uint64(cells[spot, step])
                    if not struck:
                        hidden[kind, cell] += chances[spot]
                    elif results[cell] == UNKNOWN:
                        wounded[cell] += chances[spot]
    return wounded, hidden


@kernel
def cell_chances(table: Placements, position: Position, chances: Floats) -> Floats:
    """Each unfired cell's chance of a hit."""
    scores, hidden = _split(table, position, chances)
    for kind in range(len(hidden)):
        for cell in range(len(scores)):
            scores[cell] += hidden[kind, cell]
    return scores


@kernel
def lattice_scores(table: Placements, position: Position, chances: Floats) -> Floats:
    """Hit chances, tilted towards a lattice for the shortest hidden ship."""
    scores, hidden = _split(table, position, chances)
    none_shorter = 1.0
    for cell in range(len(scores)):
        if scores[cell] > NEARLY_CERTAIN:
            none_shorter = 0.0
        scores[cell] *= WOUNDED_WEIGHT
    for kind in range(len(hidden) - 1, -1, -1):
        length, ships = table.lengths[kind], 0.0
        for cell in range(len(scores)):
            scores[cell] += hidden_weight(length) * hidden[kind, cell]
            ships += hidden[kind, cell] / length
        if none_shorter * ships > NEGLIGIBLE:
            shares = lattice(table, position, chances, kind)
            bonus = none_shorter * lattice_bonus(length)
            for cell in range(len(scores)):
                scores[cell] += bonus * shares[cell] * hidden[kind, cell]
        none_shorter *= max(1 - ships, 0.0)
    return scores


@kernel
def careful_scores(table: Placements, position: Position, chances: Floats, tilt: float) -> Floats:
    """Hit chances with a share `tilt` of the lattice's, unless a wounded ship is the best target.

    With many short ships the full tilt would leave every wounded one for later.
    """
    wounded, scores = _split(table, position, chances)[0], cell_chances(table, position, chances)
    best = 0
    for cell in range(len(scores)):
        if scores[cell] > scores[best]:
            best = cell
    if tilt and 2 * wounded[best] <= scores[best]:
        tilted = lattice_scores(table, position, chances)
        for cell in range(len(scores)):
            scores[cell] += tilt * (tilted[cell] - scores[cell])
    return scores
