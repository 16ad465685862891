"""Bradley-Terry ratings on the Elo scale, for a round robin whose pairings share their games."""

from collections.abc import Sequence
from math import log

import numpy as np
from numpy.typing import ArrayLike, NDArray

from battleship.arena.stats import Estimate

MEAN_RATING = 1500.0
ELO = 400 / log(10)  # points for one unit of log-odds


def ratings(
    pairs: Sequence[tuple[int, int]], points: NDArray[np.float64], series: ArrayLike
) -> list[Estimate]:
    """Each player's rating. `points[pair, game]` is 1, 1/2 or 0 for the pair's first player.

    Each pair is given one more game, a draw, which keeps a clean sweep's rating finite.

    Games with one number share their shots across pairings, so the interval comes from how far
    each number, or each series, pulls the ratings (the sandwich estimate). It is never narrower
    than for independent games, as a sweep has no spread at all.
    """
    games, players = points.shape[1], np.eye(np.max(pairs) + 1)
    sides = np.array([players[one] - players[other] for one, other in pairs])  # [pair, player]
    strengths = np.zeros(len(players))
    for _ in range(100):  # Newton's method, in steps of at most 1
        expected = 1 / (1 + np.exp(-sides @ strengths))
        information = (games + 1) * (sides.T * expected * (1 - expected)) @ sides
        covariance = np.linalg.pinv(information, 1e-12, hermitian=True)
        step = covariance @ sides.T @ (points.sum(axis=1) + 0.5 - (games + 1) * expected)
        strengths += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-9:
            break
    pulls = games * covariance @ sides.T @ (points - expected[:, None])  # [player, game]
    found = []
    for strength, pull, variance in zip(strengths, pulls, covariance.diagonal(), strict=True):
        shared = Estimate.of(pull, series).margin
        margin = None if shared is None else ELO * max(shared, 1.96 * float(np.sqrt(variance)))
        found.append(Estimate(MEAN_RATING + ELO * float(strength), margin))
    return found
