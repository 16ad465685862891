"""battleship train obs=examples/my_obs.py:with_rim"""

import numpy as np


def with_rim(planes: np.ndarray) -> np.ndarray:
    """Add a plane that marks the edge of the board to [game, plane, y, x]."""
    rim = np.ones_like(planes[:, :1])
    rim[:, :, 1:-1, 1:-1] = 0
    return np.concatenate([planes, rim], axis=1)
