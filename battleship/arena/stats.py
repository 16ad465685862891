"""Means and rates with their 95% intervals."""

from dataclasses import dataclass

import numpy as np
import scipy  # loads submodules on use; scipy.stats takes a second, so evaluate avoids it
from numpy.typing import ArrayLike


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
