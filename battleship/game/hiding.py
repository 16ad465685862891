"""A placer that learns where a player is slow to find ships."""

import numpy as np

from battleship.game.placer import Weighted
from battleship.game.rules import Rules
from battleship.game.spots import Floats, Grids, mirror_classes, spots, spots_of

DAMPING = 8.0  # games of average length that every spot is credited with in a step
SPAN = 12.0  # of log-weights within a kind, so that clashing favourites leave a way out


class PlacerLearner:
    """Natural policy gradient on the turns, with one log-weight for each spot.

    A spot moves by the mean advantage of the games that used it. Its mirror images move with it,
    which learns eight times sooner; `bias` is the share of the rate by which it also moves alone.
    `decay` pulls all weights towards even ones, as an entropy bonus would.
    """

    def __init__(self, rules: Rules, bias: float = 1.0, decay: float = 0.0) -> None:
        self.rules, self._bias, self._decay = rules, bias, decay
        self.logits = np.zeros(len(spots(rules).kinds))

    def placer(self, name: str) -> Weighted:
        """What it would deal now."""
        return Weighted(name, self.rules, np.exp(self.logits))

    def learn(self, grids: Grids, turns: Floats, rate: float) -> None:
        """One step, from the turns that some of its maps took."""
        table, used = spots(self.rules), spots_of(grids, self.rules)
        advantages = ((turns - turns.mean()) / (turns.std() or 1)).repeat(used.shape[1])
        alone = np.arange(len(self.logits))
        logits = (1 - rate * self._decay) * self.logits
        for groups, share in ((mirror_classes(self.rules), 1.0), (alone, self._bias)):
            members, size = groups[used.ravel()], groups.max() + 1
            games = np.bincount(members, minlength=size) + DAMPING
            logits += rate * share * (np.bincount(members, advantages, size) / games)[groups]
        tops = np.maximum.reduceat(logits, table.starts[:-1])
        self.logits = np.maximum(logits - tops[table.kinds], -SPAN)
