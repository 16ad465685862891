"""A placer as the prior of the fast estimate."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from battleship.belief.estimate import estimate
from battleship.belief.placements import Floats, Placements, Position, padded, placements
from battleship.game.habits import as_weighted
from battleship.game.placer import Placer
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError

FLOOR = 1e-4  # of a mean weight; a player must still win where its prior is wrong


@lru_cache(maxsize=16)
def apart_table(rules: Rules) -> Placements | None:
    """The same placements, for ships that may not touch; None if they would not fit so."""
    try:
        return placements(replace(rules, touching=False))
    except BattleshipError:
        return None


class Prior:
    """Weights for placements, and a factor for the layouts in which any ships touch."""

    def __init__(self, placer: Placer) -> None:
        rules, weighted = placer.rules, as_weighted(placer)
        self._table = placements(rules)
        self.weights = padded(self._table, np.maximum(weighted.weights, FLOOR))
        self._apart = apart_table(rules) if rules.touching and weighted.contact < 1 else None
        self.contact = max(weighted.contact, FLOOR) if self._apart else 1.0

    def estimate(self, position: Position) -> tuple[Floats, float]:
        """Each placement's chance, and the weight of all layouts."""
        chances, total = estimate(self._table, position, self.weights)
        if self._apart is None or total == 0:
            return chances, total
        spaced, room = estimate(self._apart, position, self.weights)
        total, room = self.contact * total, (1 - self.contact) * room
        return (total * chances + room * spaced) / (total + room), total + room
