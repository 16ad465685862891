"""Scores for cells from the chances of placements: plain greedy, or hunting on a lattice."""

import numpy as np

from battleship.belief.estimate import estimate
from battleship.belief.placements import Floats, Placements, Position
from battleship.game.jit import kernel
from battleship.game.rules import UNKNOWN

# wounded, long, lattice2, lattice3+, sharpness, power, other ships on the lattice, two, three
WEIGHTS = np.array([0.7, 0.7, 2.0, 1.0, 3.0, 0.0, 0.0, 1.0, 1.0])


@kernel
def hit_chances(table: Placements, position: Position) -> Floats:
    """Each unfired cell's estimated chance of a hit."""
    chances, results = estimate(table, position)[0], position[0]
    scores = np.zeros(len(results))
    for spot in range(len(chances)):
        if chances[spot] > 0:
            for step in range(table.lengths[table.kinds[spot]]):
                cell = table.cells[spot, step]
                if results[cell] == UNKNOWN:
                    scores[cell] += chances[spot]
    return scores


@kernel
def _lattice(density: Floats, width: int, length: int, w: Floats) -> Floats:
    """How far each cell belongs to the cheapest lattice that would catch a ship of this length."""
    height = len(density) // width
    costs = np.zeros(2 * length)
    top = 0.0
    for value in density:
        top = max(top, value)
    for y in range(height):
        for x in range(width):
            if density[x + width * y] > 0.02 * top:
                cost = 1 + w[5] * np.sqrt(density[x + width * y] / top)
                costs[(x + y) % length] += cost
                costs[length + (x + height - y) % length] += cost
    least, total = np.inf, 0.0
    for cost in costs:
        least = min(least, cost)
    for index in range(len(costs)):
        costs[index] = np.exp(w[4] * (least - costs[index]))
        total += costs[index]
    shares = np.zeros(len(density))
    for y in range(height):
        for x in range(width):
            share = costs[(x + y) % length] + costs[length + (x + height - y) % length]
            shares[x + width * y] = share / total
    return shares


@kernel
def lattice_scores(table: Placements, position: Position, w: Floats) -> Floats:
    """Hit chances, tilted towards a lattice for the shortest hidden ship."""
    chances, results = estimate(table, position)[0], position[0]
    scores = np.zeros(len(results))
    hidden = np.zeros((len(table.counts), len(results)))
    ships = np.zeros(len(table.counts))
    for spot in range(len(chances)):
        if chances[spot] > 0:
            kind, struck = table.kinds[spot], False
            for step in range(table.lengths[kind]):
                struck |= results[table.cells[spot, step]] != UNKNOWN
            for step in range(table.lengths[kind]):
                cell = table.cells[spot, step]
                if not struck:
                    hidden[kind, cell] += chances[spot]
                elif results[cell] == UNKNOWN:
                    scores[cell] += w[0] * chances[spot]
            if not struck:
                ships[kind] += chances[spot]
    shortest = 1.0
    for kind in range(len(ships) - 1, -1, -1):
        length = table.lengths[kind]
        weight = w[1] if length > 4 else w[7] if length == 2 else w[8] if length == 3 else 1.0
        for cell in range(len(scores)):
            scores[cell] += weight * hidden[kind, cell]
        if shortest * ships[kind] > 0.02:
            shares = _lattice(hidden[kind], table.width, length, w)
            for cell in range(len(scores)):
                tilt = (w[2] if length == 2 else w[3]) * hidden[kind, cell]
                if hidden[kind, cell] > 0:
                    tilt += w[6] * min(ships[kind], 1.0)
                scores[cell] += shortest * shares[cell] * tilt
        shortest *= max(1 - ships[kind], 0.0)
    return scores
