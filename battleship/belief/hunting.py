"""Scores for cells from the chances of placements: plain greedy, or hunting on a lattice."""

import numpy as np

from battleship.belief.estimate import estimate
from battleship.belief.lattices import diagonals, smallest_covers
from battleship.belief.placements import Floats, Placements, Position
from battleship.game.jit import kernel
from battleship.game.rules import UNKNOWN

# 0 wounded, 1 long, 2 lattice2, 3 lattice3+, 4 sharpness, 5 power, 6 cover, 7 two, 8 three,
# 9 sharp3, 10 flat cover, 11 flat lattice3, 12 ungated 3
WEIGHTS = np.array([0.7, 0.7, 1.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0, 0, 0])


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
def lattice_costs(density: Floats, lattices, length: int, power: float) -> Floats:
    costs, top = np.zeros(2 * length), 0.0
    for value in density:
        top = max(top, value)
    for cell in range(len(density)):
        if density[cell] > 0.02 * top:
            cost = 1 + power * np.sqrt(density[cell] / top)
            costs[lattices[cell, 0]] += cost
            costs[lattices[cell, 1]] += cost
    return costs


@kernel
def _lattice(density: Floats, width: int, length: int, sharp: float, power: float) -> Floats:
    """How far each cell belongs to the cheapest lattice that would catch a ship of this length."""
    lattices = diagonals(width, len(density), length)
    costs = lattice_costs(density, lattices, length, power)
    least, total = np.inf, 0.0
    for cost in costs:
        least = min(least, cost)
    for index in range(len(costs)):
        costs[index] = np.exp(sharp * (least - costs[index]))
        total += costs[index]
    shares = np.zeros(len(density))
    for cell in range(len(density)):
        shares[cell] = (costs[lattices[cell, 0]] + costs[lattices[cell, 1]]) / total
    return shares


@kernel
def cover(table: Placements, position: Position, chances: Floats, kind: int) -> Floats:
    results, cells = position[0], table.cells
    first, last = 64 * table.words[kind], 64 * table.words[kind + 1]
    pairs, count = np.zeros((last - first, 2), dtype=np.int64), 0
    for spot in range(first, last):
        a, b = cells[spot, 0], cells[spot, 1]
        if chances[spot] > 0 and results[a] == UNKNOWN and results[b] == UNKNOWN:
            pairs[count, 0], pairs[count, 1] = a, b
            count += 1
    return smallest_covers(pairs[:count], len(results))


@kernel
def lattice_scores(table: Placements, position: Position, w: Floats) -> Floats:
    return tilt(table, position, estimate(table, position)[0], w)


@kernel
def tilt(table: Placements, position: Position, chances: Floats, w: Floats) -> Floats:
    """Hit chances, tilted towards a lattice for the shortest hidden ship."""
    scores, hidden = split_chances(table, position, chances)
    for cell in range(len(scores)):
        scores[cell] *= w[0]
    shortest = 1.0
    for kind in range(len(hidden) - 1, -1, -1):
        length, ships = table.lengths[kind], 0.0
        weight = w[1] if length > 4 else w[7] if length == 2 else w[8] if length == 3 else 1.0
        for cell in range(len(scores)):
            scores[cell] += weight * hidden[kind, cell]
            ships += hidden[kind, cell]
        ships /= length
        gate = shortest + (w[12] * (1 - shortest) if length == 3 else 0.0)
        if gate * ships > 0.02:
            shares = _lattice(hidden[kind], table.width, length, w[4] if length == 2 else w[9], w[5])
            some = min(ships, 1.0)
            if length == 2:
                need = cover(table, position, chances, kind)
                for cell in range(len(scores)):
                    scores[cell] += gate * (hidden[kind, cell] * (w[2] * shares[cell] + w[6] * need[cell]) + some * w[10] * need[cell])
            else:
                for cell in range(len(scores)):
                    if hidden[kind, cell] > 0:
                        scores[cell] += gate * shares[cell] * (w[3] * hidden[kind, cell] + w[11] * some)
        shortest *= max(1 - ships, 0.0)
    return scores
