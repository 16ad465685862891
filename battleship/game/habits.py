"""Telling an opponent's habits from chance, and fitting a placer to maps.

Spots are grouped in several ways, from coarse to fine. At each level a group's factor has a gamma
prior with mean 1, whose strength is weighed by the evidence. So ten maps reveal a liking for the
rim, a thousand reveal single spots, and random maps reveal nothing.
"""

from functools import lru_cache

import numpy as np

from battleship.game.dealing import in_contact
from battleship.game.placer import Placer, Weighted
from battleship.game.rules import Rules
from battleship.game.spots import (
    Floats,
    Grids,
    Ints,
    classes,
    count_spots,
    margins,
    mirror_classes,
    spots,
)
from battleship.support.seeds import random_state

# A strength is the number of ships that a group's prior is worth. The first means "no habit".
STRENGTHS = np.array([1e7, 300, 100, 30, 10, 3, 1, 0.3, 0.1, 0.02])[:, None]
CREDENCE = np.log([0.82, *[0.02] * 9])
ROUNDS = 6
FEWEST_DEALT, MOST_DEALT, MOST_WORK = 1000, 60_000, 30_000_000  # in one round
SIGMAS = 3  # by which ships must touch too seldom for chance
SAMPLE = 10_000  # maps that stand for a placer that has no weights


@lru_cache(maxsize=16)
def _groupings(rules: Rules) -> list[Ints]:
    table, (along, beside) = spots(rules), margins(rules)
    x, y, wide, tall = table.boxes.T
    column, row = 3 * (2 * x + wide) // (2 * rules.width), 3 * (2 * y + tall) // (2 * rules.height)
    return [
        classes(beside == 0),
        classes(np.minimum(along, beside)),
        classes(np.sign(wide - tall)),
        classes(column, row),
        classes(along, beside),
        mirror_classes(rules),
        np.arange(len(table.kinds)),
    ]


def lift(rules: Rules, seen: Floats, expected: Floats) -> Floats:
    """How much likelier than `expected` each spot is, given the ships `seen` on each."""
    from scipy.special import gammaln, softmax  # slow to import, and few commands need it

    table, factors = spots(rules), np.ones(len(seen))
    for groups in _groupings(rules):
        shape = np.bincount(groups, seen) + STRENGTHS
        rate = np.bincount(groups, expected * factors) + STRENGTHS
        blank = gammaln(STRENGTHS) - STRENGTHS * np.log(STRENGTHS)
        evidence = (gammaln(shape) - shape * np.log(rate) - blank).sum(axis=1)
        factors *= (softmax(evidence + CREDENCE) @ (shape / rate))[groups]
        factors *= table.per_kind(expected) / table.per_kind(expected * factors)
    return factors


def _contact_lift(given: Grids, dealt: Grids, rules: Rules, settled: bool) -> float:
    """The odds that ships touch in `given`, over those in `dealt`; 1 if chance explains the gap."""
    seen, due = ((in_contact(g, rules).sum() + 0.5) / (len(g) + 1) for g in (given, dealt))
    noise = np.sqrt(due * (1 - due) * (1 / len(given) + 1 / len(dealt)))
    if not settled and seen > due - SIGMAS * noise:
        return 1.0
    return float(seen / (1 - seen) * (1 - due) / due)


def fit_weights(grids: Grids, rules: Rules, name: str) -> Weighted:
    """A placer that deals like these maps.

    Ships push each other aside, so weights are not shares. Each round deals from the placer so far,
    and corrects it for what still differs.
    """
    seen, state = count_spots(grids, rules), random_state("fit")
    placer = Weighted(name, rules, np.ones(len(seen)))
    for _ in range(ROUNDS):
        affordable = MOST_WORK * 20 // placer.deal_counting(20, state)[1]
        count = min(max(10 * len(grids), 10 * FEWEST_DEALT), MOST_DEALT, affordable)
        dealt = placer.deal(max(count, FEWEST_DEALT), state)
        expected = (count_spots(dealt, rules) + 0.1) * len(grids) / len(dealt)
        contact = placer.contact * _contact_lift(grids, dealt, rules, placer.contact < 1)
        weights = placer.weights * lift(rules, seen, expected)
        placer = Weighted(name, rules, weights, min(contact, 1.0))
    return placer


@lru_cache(maxsize=16)
def as_weighted(placer: Placer) -> Weighted:
    """The placer itself if it has weights, or else one that is fitted to its maps."""
    if isinstance(placer, Weighted):
        return placer
    if placer.name == "uniform":
        return Weighted(placer.name, placer.rules, np.ones(len(spots(placer.rules).kinds)))
    return fit_weights(placer.deal(SAMPLE, random_state("prior")), placer.rules, placer.name)
