"""Scores for cells from the chances of placements: plain greedy, or hunting on a lattice."""

import numpy as np

from battleship.belief.estimate import estimate
from battleship.belief.lattices import lattice
from battleship.belief.placements import Floats, Placements, Position
from battleship.game.jit import kernel
from battleship.game.rules import UNKNOWN

# wounded, long, b2, b3, mu2, eps2, mu3, eps3, sweeps2, sweeps3, flat2, base2, ungated
WEIGHTS = np.array([0.8, 0.8, 2.0, 1.0, 0.1, 0.03, 0.1, 0.03, 8, 4, 0, 1, 0])


@kernel
def split_chances(table: Placements, position: Position, chances: Floats) -> tuple[Floats, Floats]:
    """Each unfired cell's chance of holding a wounded ship, and a hidden ship of each kind."""
    results, lengths, kinds, cells = position[0], table.lengths, table.kinds, table.cells
    wounded, hidden = np.zeros(len(results)), np.zeros((len(lengths), len(results)))
    for spot in range(len(chances)):
        if chances[spot] > 0:
            kind, struck = kinds[spot], False
            for step in range(lengths[kind]):
                struck |= results[cells[spot, step]] != UNKNOWN
            for step in range(lengths[kind]):
                cell = cells[spot, step]
                if not struck:
                    hidden[kind, cell] += chances[spot]
                elif results[cell] == UNKNOWN:
                    wounded[cell] += chances[spot]
    return wounded, hidden


@kernel
def hit_chances(table: Placements, position: Position) -> Floats:
    """Each unfired cell's estimated chance of a hit."""
    scores, hidden = split_chances(table, position, estimate(table, position)[0])
    for kind in range(len(hidden)):
        for cell in range(len(scores)):
            scores[cell] += hidden[kind, cell]
    return scores


@kernel
def lattice_scores(table: Placements, position: Position, w: Floats) -> Floats:
    return tilt(table, position, estimate(table, position)[0], w)[0]


@kernel
def tilt(
    table: Placements, position: Position, chances: Floats, w: Floats
) -> tuple[Floats, Floats]:
    """Hit chances, tilted towards a lattice for the shortest hidden ship."""
    scores, hidden = split_chances(table, position, chances)
    for cell in range(len(scores)):
        scores[cell] *= w[0]
    shortest = 1.0
    for kind in range(len(hidden) - 1, -1, -1):
        length, ships = table.lengths[kind], 0.0
        weight = w[1] if length > 4 else w[11] if length == 2 else 1.0
        for cell in range(len(scores)):
            scores[cell] += weight * hidden[kind, cell]
            ships += hidden[kind, cell]
        ships /= length
        gate = shortest + (w[12] * (1 - shortest) if length == 3 else 0.0)
        if gate * ships > 0.02:
            two = length == 2
            shares = lattice(
                table,
                position,
                chances,
                kind,
                w[4] if two else w[6],
                w[5] if two else w[7],
                int(w[8] if two else w[9]),
            )
            for cell in range(len(scores)):
                scores[cell] += (
                    gate
                    * shares[cell]
                    * (
                        w[2] * hidden[kind, cell] + w[10] * ships
                        if two
                        else w[3] * hidden[kind, cell]
                    )
                )
        shortest *= max(1 - ships, 0.0)
    return scores, hidden
