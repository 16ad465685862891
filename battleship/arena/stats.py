"""Means, rates and ratings with their 95% intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np
import scipy  # loads submodules on use; scipy.stats takes a second, so evaluate avoids it
from numpy.typing import ArrayLike, NDArray

MEAN_RATING = 1500.0
ELO = 400 / log(10)  # points for one unit of log-odds


@dataclass(frozen=True)
class Estimate:
    """A mean and the half-width of its 95% interval. One game gives no interval."""

    mean: float
    margin: float | None

    @classmethod
    def of(cls, values: ArrayLike, series: ArrayLike | None = None) -> "Estimate":
        """Student's t interval, for independent games.

        `series` numbers each game's series. Only those are independent then, so the error comes
        from leaving out one series at a time (the jackknife). For series of one length, that gives
        the interval of their means. A short series counts for less than one degree of freedom.
        """
        data = np.asarray(values, dtype=np.float64)
        mean = float(data.mean())
        groups = (
            np.arange(len(data)) if series is None else np.unique(series, return_inverse=True)[1]
        )
        sizes = np.bincount(groups)
        if (count := len(sizes)) < 2:
            return cls(mean, None)
        shifts = np.bincount(groups, data - mean) / (len(data) - sizes)
        error = np.sqrt((shifts**2).sum() * (count - 1) / count)
        freedom = max(len(data) ** 2 / (sizes**2).sum() - 1, 1)
        return cls(mean, float(scipy.special.stdtrit(freedom, 0.975) * error))

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.margin is None else (self.mean - self.margin, self.mean + self.margin)

    @property
    def excludes_zero(self) -> bool:
        return self.margin is not None and abs(self.mean) > self.margin

    def __format__(self, spec: str) -> str:
        margin = "" if self.margin is None else f" ± {self.margin:{spec.lstrip('+')}}"
        return f"{self.mean:{spec}}{margin}"


def paired_difference(
    turns: ArrayLike, reference: ArrayLike, series: ArrayLike | None = None
) -> Estimate:
    """The mean of the differences map by map, which cancels the luck that the maps share."""
    return Estimate.of(np.subtract(turns, reference), series)


def spread(values: ArrayLike) -> tuple[float | None, float | None]:
    """The sample SD and the bias-corrected skewness, or None where one is not defined."""
    data = np.asarray(values, dtype=np.float64)
    n = len(data)
    deviation = float(data.std(ddof=1)) if n > 1 else None
    if not deviation or n < 3:
        return deviation, None
    cubes = (((data - data.mean()) / deviation) ** 3).sum()
    return deviation, float(cubes * n / ((n - 1) * (n - 2)))


def rate_interval(wins: int, games: int) -> tuple[float, float]:
    """Wilson's interval, which stays honest at 0% and 100%."""
    low, high = scipy.stats.binomtest(wins, games).proportion_ci(method="wilson")
    return float(low), float(high)


def ratings(
    pairs: Sequence[tuple[int, int]], points: NDArray[np.float64], series: ArrayLike
) -> list[Estimate]:
    """Bradley-Terry ratings on the Elo scale, for a round robin whose pairings share their games.

    `points[pair, game]` is 1, 1/2 or 0 for the pair's first player.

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
