"""Rough chances of placements, with no search: each ship on its own, weighted to fit the hits."""

from functools import lru_cache

import numpy as np

from battleship.belief.placements import (
    Bits,
    Floats,
    Placements,
    Position,
    admissible,
    lowest,
    placements,
    without_lowest,
)
from battleship.game.rules import HIT, Rules
from battleship.support.jit import kernel

ROUNDS = 40


@lru_cache(maxsize=16)
def _beside(rules: Rules) -> Bits:
    """For each cell, the placements that touch it without covering it."""
    through = placements(rules).through.reshape(rules.height, rules.width, -1)
    padded = np.pad(through, ((1, 1), (1, 1), (0, 0)))
    around = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(0, 1))
    beside: Bits = np.bitwise_or.reduce(around, axis=(3, 4)) & ~through
    return beside.reshape(rules.cells, -1)


def possible(rules: Rules, table: Placements, position: Position) -> Bits:
    """The admissible placements, less those that would touch another ship's hit unlawfully."""
    allowed = admissible(table, position)
    if not rules.touching:
        allowed &= ~np.bitwise_or.reduce(_beside(rules)[position[0] >= HIT])
    return allowed


@kernel
def balance(table: Placements, position: Position, allowed: Bits, start: Floats) -> Floats:
    """Weights that add up to each kind's ships, and nearly to 1 through each hit.

    It scales towards one demand after another (iterative proportional fitting). So a weight is its
    `start` times factors for its kind and its hits, whose product is the same for all layouts.
    """
    results, through, words = position[0], table.through, table.words
    weights = np.zeros(len(table.kinds))
    for word in range(len(allowed)):
        rest = allowed[word]
        while rest:
            weights[64 * word + lowest(rest)] = start[64 * word + lowest(rest)]
            rest = without_lowest(rest)
    spots = np.zeros(2 * table.lengths[0] * len(table.counts), dtype=np.int64)
    for sweep in range(ROUNDS + 1):
        for cell in range(len(results) if sweep else 0):
            if results[cell] < HIT:
                continue
            count, total = 0, 0.0
            for word in range(len(allowed)):
                rest = allowed[word] & through[cell, word]
                while rest:
                    spots[count] = 64 * word + lowest(rest)
                    total += weights[spots[count]]
                    rest, count = without_lowest(rest), count + 1
            for index in range(count if total > 0 else 0):
                weights[spots[index]] /= total
        for kind in range(len(table.counts)):
            total = 0.0
            for spot in range(64 * words[kind], 64 * words[kind + 1]):
                total += weights[spot]
            scale = table.counts[kind] / max(total, 1e-100)
            for spot in range(64 * words[kind], 64 * words[kind + 1]):
                weights[spot] *= scale
    return weights


def balanced_chances(
    rules: Rules, table: Placements, position: Position, prior: Floats | None = None
) -> Floats:
    """`balance` from a prior's weights, or from an even start."""
    start = np.ones(len(table.kinds)) if prior is None else prior
    return balance(table, position, possible(rules, table, position), start)
