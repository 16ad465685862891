"""Random layouts from the posterior, and its chances as their means."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from battleship.belief.balance import possible
from battleship.belief.counting import mirror_images
from battleship.belief.particles import grow, make_guide, new_particles
from battleship.belief.placements import Bits, Floats, Ints
from battleship.belief.priors import LayoutPrior
from battleship.game.rules import HIT, UNKNOWN
from battleship.game.spots import cover
from battleship.support.seeds import random_below, random_state

WORK = 600_000_000  # at which sampling stops; its unit is about a nanosecond
PARTICLES, BATCHES = 1000, 16  # the error is checked after every so many batches
MOST_LISTED = 100_000  # ships in all layouts; beyond that, growing layouts is quicker than listing
SURPLUS = 4  # layouts grown for each one that is drawn, so that the draws are nearly independent


class Chances(NamedTuple):
    """What `estimate` gives, and how far to trust it."""

    chances: Floats  # [placement]
    layouts: float
    error: float  # a 95% bound on the error of all cells' chances at once


def _error(estimates: list[Floats], weights: list[float]) -> float:
    """The error of a weighted mean of independent estimates, [batch, cell], from how they differ.

    It is by Student's t, with Bonferroni's correction for the number of cells.
    """
    from scipy.special import stdtrit  # slow to import, and players never need it

    covers, shares = np.array(estimates), np.array(weights) / sum(weights)
    effective = 1 / (shares**2).sum()  # in estimates of equal weight
    if effective < 2:
        return 1.0
    variance = shares**2 @ (covers - shares @ covers) ** 2 * effective / (effective - 1)
    factor = stdtrit(effective - 1, 1 - 0.025 / max(covers.shape[1], 1))
    unseen = 3 / (effective * PARTICLES)  # estimates that agree may all have missed something rare
    return min(float(factor * variance.max(initial=0) ** 0.5 + unseen), 1.0)


def tally(rows: Ints, weights: Floats, size: int) -> Floats:
    """The chance of each of `size` placements, by weighted layouts."""
    shares = weights.repeat(rows.shape[1]) / weights.sum()
    return np.bincount(rows.ravel(), shares, size).astype(np.float64)


def _batches(prior: LayoutPrior, state: Bits, least: int) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Layouts, their weights and their `prior.factors`, until `WORK` and `least` batches are done.

    The sum of a batch's weights is an unbiased estimate of that of all layouts. It may be empty.
    """
    table, position = prior.table, prior.position
    allowed = possible(prior.rules, table, position) & prior.support
    guide = make_guide(table, position, allowed, np.where(prior.weights > 0, prior.weights, 1))
    rng = np.random.default_rng(state)
    ships, kinds, hits = len(table.ship_kinds), len(table.counts), int((position[0] >= HIT).sum())
    cost = ships * (20 + 4 * len(allowed) + 10 * kinds) + hits * (5 * kinds + ships // 4)
    for _ in range(max(WORK // (cost * PARTICLES), least)):
        particles = new_particles(table, allowed, PARTICLES)
        total = grow(table, position, particles, guide, state)
        alive = (particles.weights > 0) & (total > 0)
        rows, weights = particles.ships[alive], particles.weights[alive]
        if prior.sequential:
            rows = prior.fleets(rows, rng)
        factors = prior.factors(rows)
        yield rows, weights * factors * total / (weights.sum() or 1), factors


def sampled_chances(prior: LayoutPrior, goal: float, uniform: Floats | None) -> Chances | None:
    """The posterior, to within `goal` if `WORK` allows; or None if no layout turned up.

    Under sequential placement, `uniform` may give the exact chances under the uniform prior.
    The sample then only has to tell how the two differ, which takes out most of its noise (a
    control variate). One position always gives the same answer.
    """
    position, chances, covers, totals = prior.position, [], [], []
    images = mirror_images(prior.rules, position)
    if prior.name != "uniform" and not prior.sequential:  # habits need not be symmetric
        images = images[:1]
    batches = _batches(prior, random_state("posterior"), BATCHES)
    for done, (rows, weights, factors) in enumerate(batches, start=1):
        if weights.any():
            shares = tally(rows, weights, len(prior.weights))
            if uniform is not None:
                shares += uniform - tally(rows, weights / factors, len(shares))
            chances.append(shares[images].mean(axis=0))
            by_cell = cover(prior.rules, chances[-1][prior.table.cells[:, 0] >= 0]).T.ravel()
            covers.append(by_cell[position[0] == UNKNOWN])
            totals.append(weights.sum())
        if totals and done % BATCHES == 0 and _error(covers, totals) < goal:
            break
    if not totals:
        return None
    mean = np.average(chances, axis=0, weights=totals).clip(min=0)
    return Chances(mean, sum(totals) / done, _error(covers, totals))


def _grown(prior: LayoutPrior, count: int, state: Bits) -> tuple[Ints, Floats]:
    """Weighted layouts that count for `SURPLUS` times `count` of equal weight, if work allows."""
    batches, total, norm = [], 0.0, 0.0
    for rows, weights, _ in _batches(prior, state, BATCHES + 2 * SURPLUS * count // PARTICLES):
        batches.append((rows, weights))
        total, norm = total + weights.sum(), np.hypot(norm, np.hypot.reduce(weights))
        if total and (total / norm) ** 2 >= SURPLUS * count:
            break
    all_rows, all_weights = zip(*batches, strict=True)
    return np.concatenate(all_rows), np.concatenate(all_weights)


def draw_fleets(prior: LayoutPrior, count: int, state: Bits) -> Ints | None:
    """The spots of [draw, ship] from the posterior, or None if no layout turned up."""
    rng = np.random.default_rng([random_below(state, 2**31) for _ in range(2)])
    if listed := prior.list_all(max(MOST_LISTED, 20 * count)):
        (rows, weights), quantiles = listed, rng.random(count)
    else:  # evenly spaced quantiles take no layout twice, unless it is heavy
        rows, weights = _grown(prior, count, state)
        quantiles = (rng.permutation(count) + rng.random()) / max(count, 1)
    if not weights.any():
        return None
    running = weights.cumsum()
    rows = rows[np.searchsorted(running / running[-1], quantiles, side="right")]
    spot_of = np.cumsum(prior.table.cells[:, 0] >= 0) - 1
    return spot_of[rows if prior.sequential else prior.fleets(rows, rng)]
