"""Means and rates with their 95% intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


@dataclass(frozen=True)
class Estimate:
    """A mean and the half-width of its 95% interval. One game gives no interval."""

    mean: float
    margin: float | None

    @classmethod
    def of(cls, values: ArrayLike) -> "Estimate":
        """Student's t interval, for independent games."""
        data = np.asarray(values, dtype=np.float64)
        if len(data) < 2:
            return cls(float(data.mean()), None)
        return cls(float(data.mean()), float(stats.t.ppf(0.975, len(data) - 1) * stats.sem(data)))

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.margin is None else (self.mean - self.margin, self.mean + self.margin)

    @property
    def excludes_zero(self) -> bool:
        return self.margin is not None and abs(self.mean) > self.margin

    def __format__(self, spec: str) -> str:
        margin = "" if self.margin is None else f" ± {self.margin:{spec.lstrip('+')}}"
        return f"{self.mean:{spec}}{margin}"


def paired_difference(turns: ArrayLike, reference: ArrayLike) -> Estimate:
    """The mean of the differences map by map, which cancels the luck that the maps share."""
    return Estimate.of(np.subtract(turns, reference))


def spread(values: ArrayLike) -> tuple[float | None, float | None]:
    """The sample SD and the bias-corrected skewness, or None where one is not defined."""
    data = np.asarray(values, dtype=np.float64)
    deviation = float(data.std(ddof=1)) if len(data) > 1 else None
    return deviation, float(stats.skew(data, bias=False)) if deviation and len(data) > 2 else None


def rate_interval(wins: int, games: int) -> tuple[float, float]:
    """Wilson's interval, which stays honest at 0% and 100%."""
    low, high = stats.binomtest(wins, games).proportion_ci(method="wilson")
    return float(low), float(high)
