"""Every spot where a ship could lie, numbered so that a set of them is a row of 64-bit words."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import boolean, int64
from numba.extending import intrinsic
from numpy.typing import NDArray

from battleship.game.histories import Histories
from battleship.game.rules import HIT, MISS, SINK, SINKS, UNKNOWN, Rules
from battleship.game.spots import spots
from battleship.support.jit import kernel

Bits = NDArray[np.uint64]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
# One game's row of each of `Histories.results`, `.times` and `.names`.
Position = tuple[NDArray[np.int8], NDArray[np.int16], NDArray[np.int8]]

# numba tests every signed index for a negative one, which can double the time of an inner loop.
unsigned = np.uint64

ANONYMOUS, NAMED, SILENT, HITS = range(4)


class Placements(NamedTuple):
    """Ships of one length are a *kind*. Each kind's placements start on a fresh word."""

    sinks: int  # ANONYMOUS, NAMED, SILENT or HITS
    lengths: Ints  # [kind], longest first
    counts: Ints  # [kind] ships in the fleet
    ship_kinds: Ints  # [ship]
    words: Ints  # kind k owns words[k] to words[k + 1]
    kinds: Ints  # [placement]
    cells: Ints  # [placement, step], padded with -1
    through: Bits  # [cell] the placements that cover it
    conflicts: Bits  # [placement] those that cannot share a map with it


@lru_cache(maxsize=16)
def placements(rules: Rules) -> Placements:
    """The tables for these rules. They are shared, so leave them unchanged."""
    plain = spots(rules)
    grid = np.arange(rules.cells).reshape(rules.height, rules.width)
    blocks = [
        np.pad(block, ((0, -len(block) % 64), (0, 0)), constant_values=-1)
        for block in np.split(plain.cells, plain.starts[1:-1])
    ]
    cells, sizes = np.concatenate(blocks), [len(block) for block in blocks]

    # The extra last row is what the padding -1 points at.
    covers = np.zeros((rules.cells + 1, len(cells)), dtype=bool)
    covers[cells, np.arange(len(cells))[:, None]] = True
    covers[-1] = False
    through = np.packbits(covers, axis=1, bitorder="little").view(np.uint64)
    near = through.copy()
    if not rules.touching:
        for (y, x), cell in np.ndenumerate(grid):
            halo = grid[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
            near[cell] = np.bitwise_or.reduce(through[halo.ravel()])
    conflicts = near[cells[:, 0]]
    for step in cells.T[1:]:
        conflicts |= near[step]
    return Placements(
        sinks=SINKS.index(rules.sinks),
        lengths=plain.lengths,
        counts=np.bincount(plain.ship_kinds),
        ship_kinds=plain.ship_kinds,
        words=np.cumsum([0, *sizes], dtype=np.int64) // 64,
        kinds=np.repeat(np.arange(len(sizes), dtype=np.int64), sizes),
        cells=cells,
        through=through[:-1],
        conflicts=conflicts,
    )


def padded(table: Placements, values: Floats) -> Floats:
    """From one value for each of `spots(rules)` to one for each placement."""
    out = np.zeros(len(table.kinds))
    out[table.cells[:, 0] >= 0] = values
    return out


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits, as one instruction."""
    return int64(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def lowest(_: Any, word: Any) -> Any:
    """The index of the lowest set bit, as one instruction."""
    return int64(word), lambda context, builder, signature, args: builder.cttz(
        args[0], context.get_constant(boolean, False)
    )


@kernel
def bit(index: int) -> np.uint64:
    """The word with only bit `index` mod 64 set."""
    return np.uint64(1) << np.uint64(index & 63)


@kernel
def without_lowest(word: np.uint64) -> np.uint64:
    """The word with its lowest set bit cleared."""
    return word & (word - np.uint64(1))


@kernel
def nth(options: Bits, word: int, skip: int) -> int:
    """The placement that follows `skip` others, from `word` on. There must be one."""
    while skip >= popcount(options[word]):
        skip -= popcount(options[word])
        word += 1
    rest = options[word]
    for _ in range(skip):
        rest = without_lowest(rest)
    return 64 * word + lowest(rest)


@kernel
def take(free: Bits, row: int, word: int, end: int) -> int:
    """Remove the first placement in words `word` to `end` of a row, and return it; or else -1."""
    while word < end:
        rest = free[row, word]
        if rest:
            free[row, word] = without_lowest(rest)
            return 64 * word + lowest(rest)
        word += 1
    return -1


@kernel
def _match_names(table: Placements, names: NDArray[np.int8], allowed: Bits) -> None:
    """A placement through a named hit is that ship: it holds all its hits, and no other ship's."""
    through, ships = table.through, len(table.ship_kinds)
    some = np.zeros((ships, len(allowed)), dtype=np.uint64)
    lacking = np.zeros((ships, len(allowed)), dtype=np.uint64)
    for cell in range(len(names)):
        if names[cell] >= 0:
            for word in range(len(allowed)):
                some[names[cell], word] |= through[cell, word]
                lacking[names[cell], word] |= ~through[cell, word]
    for word in range(len(allowed)):
        claimed = np.uint64(0)
        for ship in range(ships):
            if table.ship_kinds[ship] == table.kinds[64 * word]:
                allowed[word] &= ~(some[ship, word] & (lacking[ship, word] | claimed))
            else:
                allowed[word] &= ~some[ship, word]
            claimed |= some[ship, word]


@kernel
def admissible(table: Placements, position: Position) -> Bits:
    """The placements that fit a history, each judged on its own.

    A ship holds no miss. If all its cells were shot, the last was a sink and the others plain
    hits; otherwise it holds no sink. Under silent sinks only the misses matter.
    """
    results, times, names = position
    through = table.through
    seen = np.zeros((SINK + 1, through.shape[1]), dtype=np.uint64)
    for cell in range(len(results)):
        result = unsigned(results[cell])
        for word in range(through.shape[1]):
            seen[result, word] |= through[cell, word]
    allowed = np.empty(through.shape[1], dtype=np.uint64)
    for word in range(len(allowed)):
        unsunk = seen[UNKNOWN, word]
        if table.sinks == SILENT:
            unsunk |= seen[HIT, word]
        allowed[word] = unsunk & ~seen[MISS, word] & ~seen[SINK, word]
        sunk = seen[SINK, word] & ~seen[MISS, word] & ~seen[UNKNOWN, word]
        while sunk:
            spot = 64 * word + lowest(sunk)
            sunk = without_lowest(sunk)
            kind, sinks, last = table.kinds[spot], 0, table.cells[spot, 0]
            for step in range(table.lengths[kind]):
                cell = table.cells[spot, step]
                sinks += results[cell] == SINK
                if times[cell] > times[last]:
                    last = cell
            named_right = names[last] < 0 or table.ship_kinds[names[last]] == kind
            # A picture may show whole wrecks: all their cells are sinks, at time 0.
            shown = sinks == table.lengths[kind] and times[last] == 0
            if (sinks == 1 or shown) and results[last] == SINK and named_right:
                allowed[word] |= bit(spot)
    if table.sinks == HITS:
        _match_names(table, names, allowed)
    return allowed


@kernel
def sequential_weights(table: Placements, layouts: Ints) -> Floats:
    """In proportion to the chance that sequential placement deals each row's ships in that order.

    That is 1 / (n1 * n2 * ...), where each n counts the spots that a ship had left. A dead end
    starts the map afresh, which scales all chances alike. Rows go longest ship first.
    """
    words, conflicts, weights = table.words, table.conflicts, np.ones(len(layouts))
    for ship in range(1, layouts.shape[1] if len(layouts) else 0):
        kind = table.kinds[layouts[0, ship]]
        first, end = unsigned(words[kind]), unsigned(words[kind + 1])
        spots = 64 * (words[kind + 1] - words[kind])
        while table.cells[64 * words[kind] + spots - 1, 0] < 0:  # less the padding
            spots -= 1
        for row in range(len(layouts)):
            left = spots
            for word in range(first, end):
                taken = np.uint64(0)
                for other in range(ship):
                    taken |= conflicts[unsigned(layouts[row, other]), word]
                left -= popcount(taken)
            weights[row] *= spots / left
    return weights


def position_of(histories: Histories) -> Position:
    """The first game, in the form that the kernels take."""
    return histories.results[0], histories.times[0], histories.names[0]
