"""A position summed up in a few dozen numbers, from the fast posterior. The value reads these."""

import numpy as np
from numpy.typing import NDArray

from battleship.belief.estimate import estimate
from battleship.belief.placements import Floats, Ints, Placements, Position
from battleship.game.rules import HIT, MISS, SINK, UNKNOWN, Rules
from battleship.luck.chances import first_sink
from battleship.luck.sampling import Dealer
from battleship.search.lattices import lattice
from battleship.support.jit import kernel

Features = NDArray[np.float32]

OVERALL, PER_KIND = 20, 11  # the first feature is 1, and all are 0 once the game is won
NEGLIGIBLE = 0.03  # a kind that is less likely than this to be the shortest hidden gets no lattice


def count_features(rules: Rules) -> int:
    """How many numbers describe a position."""
    return OVERALL + PER_KIND * len(set(rules.fleet))


@kernel
def _describe_kind(
    table: Placements,
    position: Position,
    chances: Floats,
    kind: int,
    none_shorter: float,
    maps: Floats,
    out: Features,
) -> float:
    """Describe one kind, add it to `maps`, and return how many of its ships are hidden.

    `maps` holds each cell's chance of a hidden ship, of a wounded one, and of a sink.
    """
    results, cells, length = position[0], table.cells, table.lengths[kind]
    cover = np.zeros(len(results))
    hidden = squares = wounded = doubt = 0.0
    for spot in range(64 * table.words[kind], 64 * table.words[kind + 1]):
        chance, unfired = chances[spot], 0
        if chance <= 0:
            continue
        for step in range(length):
            unfired += results[np.uint64(cells[spot, step])] == UNKNOWN
        if unfired == length:
            hidden, squares = hidden + chance, squares + chance * chance
            for step in range(length):
                cover[np.uint64(cells[spot, step])] += chance
        elif unfired:
            wounded, doubt = wounded + chance, doubt + chance * (1 - chance)
            for step in range(length):
                at = np.uint64(cells[spot, step])
                if results[at] == UNKNOWN:
                    maps[1, at] += chance
                    maps[2, at] += chance * (unfired == 1)
    out[0], out[1], out[2] = hidden, wounded, doubt
    if hidden < 1e-9:
        return 0.0
    peak = crowding = 0.0
    for cell in range(len(cover)):
        maps[0, cell] += cover[cell]
        peak, crowding = max(peak, cover[cell]), crowding + cover[cell] ** 2
    spots = hidden * hidden / squares / len(cover)  # the effective number, for each cell
    area = (hidden * length) ** 2 / crowding / len(cover)
    out[3], out[4], out[5] = hidden * spots, hidden * np.sqrt(spots), hidden * area
    out[6] = 3 * hidden * hidden / peak / len(cover)
    shortest = none_shorter * min(hidden, 1.0)
    out[7] = shortest
    if shortest > NEGLIGIBLE:
        shares, size, caught = lattice(table, position, chances, kind), 0.0, 0.0
        for cell in range(len(cover)):
            size, caught = size + shares[cell], caught + shares[cell] * cover[cell] / hidden
        size *= 4 / len(cover)
        out[8], out[9], out[10] = shortest * size, shortest * caught, shortest * size / caught
    return hidden


@kernel
def _describe_cells(maps: Floats, out: Features) -> None:
    """The shape of the cells' chances, and what the likeliest cell holds."""
    cells = maps.shape[1]
    best, first, second, third = 0, 0.0, 0.0, 0.0
    mass = peak = squares = doubt = reach = sinks = live = spread = width = 0.0
    for cell in range(cells):
        wounded = min(maps[1, cell], 1.0)
        chance = min(maps[0, cell] + wounded, 1.0)
        if chance > first:
            best = cell
        third = max(third, min(second, chance))
        second, first = max(second, min(first, chance)), max(first, chance)
        mass, peak, squares = mass + wounded, max(peak, wounded), squares + wounded**2
        doubt, reach = doubt + wounded * (1 - wounded), reach + np.sqrt(wounded) - wounded
        sinks, live = sinks + maps[2, cell], live + (chance > 0)
        spread, width = spread + chance * (1 - chance), width + np.sqrt(chance) - chance
    out[0], out[1], out[2], out[3], out[4] = first, second, third, maps[1, best], maps[2, best]
    out[5], out[6], out[7], out[8], out[9] = mass / 3, peak, squares / 2, doubt / 2, reach / 3
    out[10], out[11], out[12], out[13] = sinks, live / cells, 7 * spread / cells, 4 * width / cells
    out[14] = np.log1p(spread) / 2


@kernel
def _describe(table: Placements, position: Position, out: Features) -> None:
    """Fill in a row of zeros."""
    results, fleet_cells, struck = position[0], 0, 0
    for kind in table.ship_kinds:
        fleet_cells += table.lengths[kind]
    for result in results:
        struck += result >= HIT
    if struck >= fleet_cells:
        return
    chances, layouts = estimate(table, position, None)
    maps, none_hidden = np.zeros((3, len(results))), 1.0
    for kind in range(len(table.counts) - 1, -1, -1):
        part = out[OVERALL + PER_KIND * kind :]
        hidden = _describe_kind(table, position, chances, kind, none_hidden, maps, part)
        none_hidden *= max(1 - hidden, 0.0)
    out[0], out[1], out[2] = 1.0, 1 - struck / fleet_cells, none_hidden
    out[3] = np.log1p(layouts) / (2 * len(table.ship_kinds))
    out[4] = 1 / np.sqrt(max(layouts, 1.0))
    _describe_cells(maps, out[5:])


@kernel
def describe_each(table: Placements, arrays: Position, out: Features) -> None:
    """The features of each position, into zeros indexed [row, feature]."""
    for row in range(len(out)):
        _describe(table, (arrays[0][row], arrays[1][row], arrays[2][row]), out[row])


@kernel
def describe_outcomes(
    table: Placements, dealer: Dealer, arrays: Position, cells: Ints, chances: Floats, out: Features
) -> None:
    """The features after each outcome that has a chance, into zeros indexed [row, outcome]."""
    sink = first_sink(dealer)
    for row, cell in enumerate(cells):
        results, times, names = arrays[0][row], arrays[1][row], arrays[2][row]
        if results[cell] != UNKNOWN:
            _describe(table, (results, times, names), out[row, 0])
            continue
        latest = 0
        for time in times:
            latest = max(latest, time)
        times[cell] = latest + 1
        for outcome in range(chances.shape[1]):
            if chances[row, outcome] == 0 and outcome:
                continue
            if outcome >= sink:
                results[cell], names[cell] = SINK, outcome - sink if dealer.sinks_name else -1
            elif outcome:
                results[cell], names[cell] = HIT, outcome - 1 if dealer.hits_name else -1
            else:
                results[cell] = MISS
            _describe(table, (results, times, names), out[row, outcome])
        results[cell], times[cell], names[cell] = UNKNOWN, 0, -1
