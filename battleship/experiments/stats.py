"""Statistics of a group. `turns` is indexed [run, map], and a run's score is its mean."""

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from battleship.arena.stats import Estimate

Turns = NDArray[np.float64]
Means = NDArray[np.float64]

RESAMPLES = 10_000
FEWEST_SEEDS = 3  # for any interval over seeds


def interquartile_mean(scores: Means) -> float:
    """As in rliable: the mean without the lowest and the highest quarter, rounded down."""
    return float(stats.trim_mean(scores, 0.25))


def bootstrap_interval(scores: Means) -> tuple[float, float] | None:
    """The 95% percentile interval of the mean, resampling runs. The maps stay as they are."""
    if len(scores) < FEWEST_SEEDS:
        return None
    means = np.random.default_rng(0).choice(scores, (RESAMPLES, len(scores))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def seed_deviation(turns: Turns) -> float | None:
    """The SD of the runs' true means: their spread, less what the luck of single games adds."""
    runs, maps = turns.shape
    if runs < 2:
        return None
    scores = turns.mean(axis=1)
    residuals = turns - scores[:, None] - turns.mean(axis=0) + turns.mean()
    luck = (residuals**2).sum() / ((runs - 1) * (maps - 1)) / maps
    return float(np.sqrt(max(scores.var(ddof=1) - luck, 0)))


def probability_of_improvement(scores: Means, reference: Means) -> float:
    """The chance that one of these runs takes fewer turns than a reference run. Ties count half."""
    return float((np.sign(reference - scores[:, None]).mean() + 1) / 2)


def difference(turns: Turns, reference: Turns) -> Estimate:
    """The gap between two groups, with Welch's interval over each one's seeds and over the maps.

    The luck of single games is in all three variances, so the interval errs on the wide side.
    """
    gaps = turns.mean(axis=0) - reference.mean(axis=0)
    samples = [turns.mean(axis=1), reference.mean(axis=1), gaps]
    sizes = np.array([len(sample) for sample in samples])
    if sizes[:2].min() < FEWEST_SEEDS or sizes[2] < 2:
        return Estimate(float(gaps.mean()), None)
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes
    if not variances.any():
        return Estimate(float(gaps.mean()), 0.0)
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    margin = stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum())
    return Estimate(float(gaps.mean()), float(margin))
