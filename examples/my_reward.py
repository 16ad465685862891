"""battleship train reward=examples/my_reward.py:near_hits reward.bonus=0.2"""

import numpy as np

from battleship.envs import Step


def near_hits(step: Step, bonus: float = 0.1) -> np.ndarray:
    """A miss costs 1, or a little less beside a hit. Each field is an array over the games."""
    missed = ~step.hit
    return missed * (bonus * (step.hits_around > 0) - 1.0)
