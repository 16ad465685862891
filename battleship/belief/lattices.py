"""Small sets of cells that between them would catch a hidden ship wherever it lies."""

import numpy as np

from battleship.belief.placements import Floats, Ints
from battleship.game.jit import kernel

NEVER, EITHER, ALWAYS = 0.0, 0.5, 1.0


@kernel
def diagonals(width: int, cells: int, length: int) -> Ints:
    """For each cell, the two lattices that it lies on, out of the 2 * `length` diagonal ones.

    A ship of that length has exactly one cell on each lattice.
    """
    lattices = np.zeros((cells, 2), dtype=np.int64)
    for y in range(cells // width):
        rising, falling = y % length, -y % length
        for cell in range(width * y, width * (y + 1)):
            lattices[cell, 0], lattices[cell, 1] = rising, length + falling
            rising = rising + 1 if rising + 1 < length else 0
            falling = falling + 1 if falling + 1 < length else 0
    return lattices


@kernel
def smallest_covers(pairs: Ints, cells: int) -> Floats:
    """Whether each cell is in all smallest sets that touch every pair, in some, or in none.

    Pairs of neighbours form a bipartite graph, so a maximum matching tells (König's theorem). A
    search for an augmenting path that fails has found cells that are NEVER needed, at even
    distances, and cells that ALWAYS are, at odd ones. The rest pair off: EITHER colour will do.
    """
    neighbours, degree = np.zeros((cells, 4), dtype=np.int64), np.zeros(cells, dtype=np.int64)
    mate, parent = np.zeros(cells, dtype=np.int64), np.zeros(cells, dtype=np.int64)
    seen, queue = np.zeros(cells, dtype=np.int64), np.zeros(cells, dtype=np.int64)
    need = np.zeros(cells)
    for cell in range(cells):
        mate[cell] = seen[cell] = -1
    for index in range(len(pairs)):
        a, b = pairs[index, 0], pairs[index, 1]
        neighbours[a, degree[a]], neighbours[b, degree[b]] = b, a
        degree[a], degree[b] = degree[a] + 1, degree[b] + 1
        need[a] = need[b] = EITHER
        if mate[a] < 0 and mate[b] < 0:
            mate[a], mate[b] = b, a
    for root in range(cells):
        if mate[root] >= 0 or not degree[root]:
            continue
        queue[0], head, tail, end = root, 0, 1, -1
        while head < tail and end < 0:
            for index in range(degree[queue[head]]):
                other = neighbours[queue[head], index]
                if seen[other] != root and need[other] == EITHER:
                    seen[other], parent[other] = root, queue[head]
                    if mate[other] < 0:
                        end = other
                        break
                    queue[tail] = mate[other]
                    tail += 1
            head += 1
        if end < 0:
            need[root] = NEVER
            for index in range(1, tail):
                need[queue[index]], need[mate[queue[index]]] = NEVER, ALWAYS
        while end >= 0:
            cell, previous = parent[end], mate[parent[end]]
            mate[end], mate[cell] = cell, end
            end = previous
    return need
