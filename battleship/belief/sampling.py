"""The posterior from random layouts, which stays right when ships crowd each other."""

from typing import NamedTuple

import numpy as np

from battleship.belief.balance import possible
from battleship.belief.counting import mirror_images
from battleship.belief.estimate import by_ship
from battleship.belief.guide import make_guide
from battleship.belief.particles import grow, new_particles, tally
from battleship.belief.placements import Floats, Position, placements
from battleship.belief.weighing import Scale
from battleship.game.rules import HIT, UNKNOWN, Rules
from battleship.support.seeds import random_state

GOAL = 0.012  # sampling stops once the error is this small
WORK = 600_000_000  # or after this much work, whose unit is about a nanosecond
PARTICLES, BATCHES = 1000, 16  # the error is checked after every so many batches


class Sample(NamedTuple):
    """What `estimate` gives, and how far to trust it."""

    chances: Floats  # [placement]
    layouts: float
    error: float  # a 95% bound on the error of all cells' chances at once


class _Pool:
    """Independent estimates, each with a weight. How they differ gives the error of their mean."""

    def __init__(self, rules: Rules, position: Position, symmetric: bool) -> None:
        self._table, self._position = placements(rules), position
        self._images = mirror_images(rules, position)[: None if symmetric else 1]
        self._chances: list[Floats] = []
        self._covers: list[Floats] = []
        self.weights: list[float] = []

    def add(self, chances: Floats, weight: float) -> None:
        self._chances.append(chances[self._images].mean(axis=0))
        covers = by_ship(self._table, self._position, self._chances[-1]).sum(axis=0)
        self._covers.append(covers[self._position[0] == UNKNOWN])
        self.weights.append(weight)

    def mean(self) -> Floats:
        mean: Floats = np.average(self._chances, axis=0, weights=self.weights)
        return mean

    def error(self) -> float:
        """By Student's t, with Bonferroni's correction for the number of cells."""
        from scipy.special import stdtrit  # slow to import, and players never need it

        covers, shares = np.array(self._covers), np.array(self.weights) / sum(self.weights)
        worth = 1 / (shares**2).sum()  # in estimates of equal weight
        if worth < 2:
            return 1.0
        variance = shares**2 @ (covers - shares @ covers) ** 2 * worth / (worth - 1)
        factor = stdtrit(worth - 1, 1 - 0.025 / max(covers.shape[1], 1))
        unseen = 3 / (worth * PARTICLES)  # estimates that agree may all have missed something rare
        return min(float(factor * variance.max(initial=0) ** 0.5 + unseen), 1.0)


def sample(rules: Rules, position: Position, scale: Scale | None = None) -> Sample | None:
    """The posterior, or None if no layout turned up. One position always gives the same answer."""
    table, state = placements(rules), random_state("posterior")
    allowed = possible(rules, table, position)
    prior = scale.weights if scale else np.ones(len(table.kinds))
    allowed &= np.packbits(prior > 0, bitorder="little").view(np.uint64)
    guide = make_guide(table, position, allowed, np.where(prior > 0, prior, 1))
    pool = _Pool(rules, position, symmetric=scale is None)
    ships, kinds, hits = len(rules.fleet), len(table.counts), int((position[0] >= HIT).sum())
    cost = ships * (20 + 4 * len(allowed) + 10 * kinds) + hits * (5 * kinds + ships // 4)
    for batch in range(1, max(WORK // (cost * PARTICLES), BATCHES) + 1):
        particles = new_particles(table, allowed, PARTICLES)
        layouts = grow(table, position, particles, guide, state)
        if layouts and scale:
            alive, before = particles.weights > 0, particles.weights.sum()
            particles.weights[alive] *= scale.sampled_factors(particles.ships[alive])
            layouts *= particles.weights.sum() / before
        if layouts:
            pool.add(tally(table, particles), layouts)
        if pool.weights and batch % BATCHES == 0 and pool.error() < GOAL:
            break
    return Sample(pool.mean(), sum(pool.weights) / batch, pool.error()) if pool.weights else None
