"""Statistics of a group. `turns` is indexed [run, map], and a run's score is its mean."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special, stats

from battleship.arena.stats import Estimate

Turns = NDArray[np.float64]
Means = NDArray[np.float64]

FEWEST_SEEDS = 3  # for any interval over seeds
LEAST_P = 1e-9  # no smaller p-value is worked out


def interquartile_mean(scores: Means) -> float:
    """As in rliable: the mean without the lowest and the highest quarter, rounded down."""
    return float(stats.trim_mean(scores, 0.25))


def seed_interval(scores: Means) -> tuple[float, float] | None:
    """Student's 95% interval of the mean. A bootstrap over three runs would cover only 77%."""
    return Estimate.of(scores).interval if len(scores) >= FEWEST_SEEDS else None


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


def difference(turns: Turns, reference: Turns) -> tuple[Estimate, float | None]:
    """The gap between two groups, with an interval over both seeds and maps, and its p-value.

    The margin is √(a² + b²), where a is Welch's margin over the two groups' seeds, and b is
    Student's over the maps. To pool their degrees of freedom would let many maps stand in for few
    seeds. The luck of single games is in both, so the interval errs on the wide side.
    """
    gaps = turns.mean(axis=0) - reference.mean(axis=0)
    gap, runs = float(gaps.mean()), np.array([len(turns), len(reference)])
    if runs.min() < FEWEST_SEEDS:
        return Estimate(gap, None), None
    seeds = np.array([each.mean(axis=1).var(ddof=1) for each in (turns, reference)]) / runs
    welch = seeds.sum() ** 2 / (seeds**2 / (runs - 1)).sum() if seeds.any() else 1
    errors = np.sqrt([seeds.sum(), gaps.var(ddof=1) / len(gaps)])

    def margin(level: float) -> float:
        return float(np.hypot(*errors * special.stdtrit([welch, len(gaps) - 1], level / 2)))

    if abs(gap) < 1e-9:  # rounding alone
        p_value = 1.0
    elif abs(gap) > margin(LEAST_P):
        p_value = LEAST_P
    else:  # the level at which the interval just reaches zero
        p_value = optimize.brentq(lambda level: margin(level) - abs(gap), LEAST_P, 1)
    return Estimate(gap, margin(0.05)), p_value


def mean(turns: Turns) -> Estimate:
    """A group's mean, with an interval over both its seeds and the maps."""
    return difference(turns, np.zeros_like(turns))[0]


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    """P-values corrected for their number (Holm, 1979).

    The chance that any true null hypothesis gets one below 0.05 is at most 5%.
    """
    corrected, highest = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[name])
        corrected[name] = min(highest, 1.0)
    return corrected
