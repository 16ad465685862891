"""A small learned network that reorders the lattice hunter's best cells.

benchmarks/learn_correction.py is its recipe.
"""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from battleship.belief.placements import Floats, Placements, Position
from battleship.game.rules import PRESETS
from battleship.luck import network
from battleship.search.candidates import candidates
from battleship.search.hunting import cover_of
from battleship.search.lattices import lattice_memo

CORRECTED = {PRESETS[name] for name in ("contest", "named", "hasbro")}
WEIGHTS = Path(__file__).with_name("correction.safetensors")
STRENGTH = 0.4  # a cell's score is multiplied by exp(STRENGTH * the network's output)
LEAD = 1.001  # so that the first choice is in no tie


@cache
def _weights() -> network.Weights:
    return load_file(WEIGHTS)


def corrected_scores(
    table: Placements, position: Position, chances: Floats, layouts: float, width: int
) -> Floats:
    """`lattice_scores`, with the best cells' scores handed out again in the network's order.

    `chances` and `layouts` are the position's `estimate`.
    """
    cover, memo = cover_of(table, position, chances), lattice_memo(table)
    scores, cells, inputs = candidates(table, position, chances, layouts, cover, memo, width)
    corrected = scores[cells] * np.exp(STRENGTH * network.forward(_weights(), inputs))
    order = cells[np.argsort(-corrected, kind="stable")]
    scores[order] = scores[cells]
    scores[order[:1]] *= LEAD
    return scores
