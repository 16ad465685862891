"""Endgame search: try several shots, and play each out against every layout that is left."""

import numpy as np

from battleship.belief.layouts import Layouts, list_layouts
from battleship.belief.placements import Floats, Ints, Placements, Position
from battleship.search.hunting import (
    WOUNDED_WEIGHT,
    cell_chances,
    cover_of,
    hidden_weight,
    lattice_bonus,
)
from battleship.search.lattices import lattice, lattice_memo
from battleship.search.rollout import GUIDED, HIDDEN, WOUNDED, new_memo, play_out
from battleship.support.jit import kernel

FEWEST_SHOTS, MOST_SHOTS = 4, 16
PLAUSIBLE = 0.45  # of the top score; a weaker shot hardly ever turns out best
CERTAIN = 1 - 1e-9  # a certain hit costs nothing, so it needs no search
UNIT = 256  # rollouts add and subtract scores, so they use integers


@kernel
def rollout_gains(
    table: Placements, position: Position, chances: Floats, layouts: Layouts, blend: float = 1.0
) -> Ints:
    """`lattice_scores` in the form that a rollout takes, with the lattices frozen."""
    live, piece_cells, sizes = layouts.live, layouts.piece_cells, layouts.piece_sizes
    kinds, wounded = layouts.piece_kinds, layouts.wounded
    gains = np.zeros((len(sizes), 3, piece_cells.shape[1]), dtype=np.int64)
    flat, unit = UNIT * (1 - blend), UNIT * blend
    hidden, memo = cover_of(table, position, chances).spots, lattice_memo(table)
    for piece in range(1, len(sizes)):
        kind = np.int64(kinds[piece])
        length = table.lengths[kind]
        shares = memo.shares[kind] if wounded[piece] else lattice(table, hidden, kind, memo)
        for step in range(sizes[piece]):
            share = 0.0 if wounded[piece] else shares[live[piece_cells[piece, step]]]
            gains[piece, WOUNDED, step] = flat + unit * WOUNDED_WEIGHT
            gains[piece, HIDDEN, step] = flat + unit * hidden_weight(length)
            gains[piece, GUIDED, step] = flat + unit * (
                hidden_weight(length) + lattice_bonus(length) * share
            )
    return gains


def best_shot(
    table: Placements,
    position: Position,
    chances: Floats,
    total: float,
    scores: Floats,
    effort: int,
    blend: float = 1.0,
    prior: Floats | None = None,
) -> int | None:
    """The cell whose rollout misses least, or None if there are still too many layouts.

    `chances` and `total` are the position's `estimate`, and `scores` ranks the candidates.
    `effort` bounds the candidates times the layouts, and `blend` is as in `careful_scores`.
    """
    if cell_chances(table, position, chances).max() > CERTAIN:
        return None
    layouts = list_layouts(table, position, effort // FEWEST_SHOTS, total, prior)
    if layouts is None:
        return None
    live_scores, count = scores[layouts.live], len(layouts.weights)
    shots = np.argsort(-live_scores, kind="stable")[: min(effort // count, MOST_SHOTS)]
    shots = shots[live_scores[shots] >= PLAUSIBLE * live_scores.max()]
    gains, memo = rollout_gains(table, position, chances, layouts, blend), new_memo(layouts)
    return int(layouts.live[min(shots, key=lambda shot: play_out(layouts, gains, shot, memo))])
