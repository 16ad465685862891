"""A placer: battleship evaluate placer=examples/my_placer.py:all_lying"""

import numpy as np

from battleship import Rules, Ship


def all_lying(rules: Rules, rng: np.random.Generator) -> list[Ship]:
    """Every ship lies flat, in a row of its own."""
    rows = rng.permutation(rules.height).tolist()
    return [
        Ship(int(rng.integers(rules.width - length + 1)), y, length)
        for length, y in zip(rules.fleet, rows, strict=False)
    ]
