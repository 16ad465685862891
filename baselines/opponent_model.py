"""What the games against one opponent say about its next map, from the shots alone."""

from collections import deque
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from battleship.belief.estimate import estimate
from battleship.belief.placements import Floats, Position, placements
from battleship.belief.priors import apart_table
from battleship.game.dealing import deal_grids, in_contact
from battleship.game.habits import lift
from battleship.game.placer import Weighted
from battleship.game.rules import HIT, MISS, UNKNOWN, Rules
from battleship.game.spots import count_spots, spots
from battleship.support.seeds import random_state

FADE = 0.99  # what is left of the evidence after one more game, as habits can change
MOST_FLEETS = 100
DEALT = 20_000
# The share of its maps in which an opponent takes care to keep ships apart, and how credible it is.
CARE, CREDENCE = np.array([0.0, 0.7, 0.98]), np.log([0.93, 0.02, 0.05])
LEAST_CARE = 0.15  # less is not worth a second estimate
# About how often a shot would bear out a known hit, or a known miss, on another map by chance.
BY_CHANCE = {HIT: 0.35, MISS: 0.85}
SAME = 300.0  # odds beyond which a game counts as an earlier fleet, come again
DOUBT = 0.1  # repeats that are assumed before any is seen


class Usual(NamedTuple):
    """What maps without habits look like."""

    chances: Floats  # [spot]
    apart: float  # the share in which no ships touch


@lru_cache(maxsize=16)
def usual(rules: Rules) -> Usual:
    """By the rules' own placement."""
    grids = deal_grids(DEALT * 5 // max(len(rules.fleet), 5) // 2, rules, random_state("usual"))
    apart = (len(grids) - in_contact(grids, rules).sum() + 0.5) / (len(grids) + 1)
    return Usual((count_spots(grids, rules) + 0.5) / len(grids), float(apart))


class OpponentModel:
    """Three habits: where ships lie, that they keep apart, and that a fleet comes again."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.games = rules, 0
        self._seen = np.zeros(len(spots(rules).kinds))
        self._evidence = np.zeros(len(CARE))
        # A known fleet is 1 on its ships, -1 on water and 0 where no shot has told.
        self._fleets = np.zeros((0, rules.cells), dtype=np.int8)
        self._met: deque[int] = deque(maxlen=MOST_FLEETS)  # the row of each recent game

    def add(self, position: Position) -> None:
        """Learn from a game, whether or not it was played to the end."""
        table, results = placements(self.rules), position[0]
        chances, total = estimate(table, position, None)
        if total == 0 or not results.any():
            return
        self.games += 1
        won = (results >= HIT).sum() == sum(self.rules.fleet)
        known = np.where(results >= HIT, 1, -1 * (won | (results == MISS))).astype(np.int8)
        odds = self._odds(results)
        if odds.max(initial=0) > SAME:  # one fleet, however often it comes, is no habit of place
            row = int(odds.argmax())
            self._fleets[row] = np.where(known == 0, self._fleets[row], known)
            self._met.append(row)
            return
        kept = sorted(set(self._met))
        self._met = deque([*map(kept.index, self._met), len(kept)], MOST_FLEETS)
        self._fleets = np.vstack([self._fleets[kept], known])
        self._seen = FADE * self._seen + chances[table.cells[:, 0] >= 0]
        if self.rules.touching and (apart := apart_table(self.rules)):
            spaced = min(estimate(apart, position, None)[1] / total, 1) / usual(self.rules).apart
            self._evidence = FADE * self._evidence + np.log(1 - CARE + CARE * spaced)

    @property
    def care(self) -> float:
        """The chance that the next map keeps its ships apart on purpose."""
        logs = self._evidence + CREDENCE
        return float(np.average(CARE, weights=np.exp(logs - logs.max())))

    @property
    def again(self) -> float:
        """The chance that the next map is one of the recent ones."""
        met = len(self._met)
        return (met - len(set(self._met)) + DOUBT) / met if met else 0.0

    def placer(self) -> Weighted:
        """The habits of a map that is new."""
        rules, (chances, apart) = self.rules, usual(self.rules)
        weights = lift(rules, self._seen, chances * self._seen.sum() / chances.sum() + 1e-12)
        care = self.care if self.care > LEAST_CARE else 0.0
        return Weighted("adaptive", rules, weights, (1 - care) / (1 - care + care / apart))

    def _odds(self, results: NDArray[np.int8]) -> Floats:
        """How much likelier these results are on each known fleet than on a new one."""
        hits, misses = self._fleets[:, results >= HIT], self._fleets[:, results == MISS]
        fits = (hits >= 0).all(axis=1) & (misses <= 0).all(axis=1)
        chance = BY_CHANCE[HIT] ** hits.sum(axis=1) * BY_CHANCE[MISS] ** -misses.sum(axis=1)
        return fits / np.maximum(chance, 1e-100)

    def recalled(self, results: NDArray[np.int8]) -> tuple[Floats, Floats] | None:
        """For each cell, the chance that a known fleet settles it, and that it holds a ship so.

        None once no known fleet fits.
        """
        shares = np.bincount(self._met, minlength=len(self._fleets)) / max(len(self._met), 1)
        weights = self.again * shares * self._odds(results)
        if not weights.any():
            return None
        weights /= weights.sum() + 1 - self.again
        return weights @ (self._fleets != 0), weights @ (self._fleets > 0) * (results == UNKNOWN)
