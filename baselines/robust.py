"""A player that is hard to exploit: it expects a clever placer, and is unpredictable itself."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from battleship.baselines.champion import Champion
from battleship.belief.placements import Floats
from battleship.belief.priors import ContactPrior
from battleship.game.habits import as_weighted
from battleship.game.histories import Histories
from battleship.game.placer import Weighted
from battleship.game.placer_file import load_placer
from battleship.game.placers import PlacerLike, as_placer
from battleship.game.rules import CONTEST, Result, Rules, RulesLike
from battleship.game.spots import margins, spots
from battleship.support.seeds import derive_seed

PRIOR = Path(__file__).with_name("robust.json")  # from benchmarks/learn_robust.py
PEOPLE = 0.07  # the power of people's weights in the prior
JITTER = 0.045  # the SD of the log of each cell's factor


@lru_cache(maxsize=16)
def learned_prior(rules: Rules) -> Weighted:
    """The shipped weights, leaning to people's.

    Under other rules a spot takes those of the most similar one.
    """
    learned, theirs, ours = load_placer(PRIOR, CONTEST), spots(CONTEST), spots(rules)
    table = np.zeros((max(CONTEST.fleet) + 1, CONTEST.width, CONTEST.width))
    table[theirs.lengths[theirs.kinds], *margins(CONTEST)] = learned.weights
    lengths = ours.lengths[ours.kinds].clip(min(CONTEST.fleet), max(CONTEST.fleet))
    along, beside = margins(rules)
    along = along.clip(max=(CONTEST.width - lengths) // 2)
    weights = table[lengths, along, beside.clip(max=CONTEST.width // 2 - 1)]
    people = as_weighted(as_placer("people", rules))
    return Weighted("robust", rules, weights * people.weights**PEOPLE)


class Robust(Champion):
    """`champion-fast` with a prior that expects a clever placer. It keeps nothing between games.

    For each game it turns the board by a random symmetry, and gives each cell's score a random
    factor. Its heatmap has neither.
    """

    def __init__(
        self,
        rules: RulesLike = CONTEST,
        seed: int = 0,
        jitter: float = JITTER,
        placer: PlacerLike = None,
    ) -> None:
        super().__init__(rules, seed, search=False)
        self._prior = ContactPrior(as_placer(placer or learned_prior(self.rules), self.rules))
        self._rng, self._jitter = np.random.default_rng(derive_seed("robust", seed)), jitter
        self._draw()

    def _draw(self) -> None:
        rules, (flip_x, flip_y, turn) = self.rules, self._rng.integers(2, size=3).tolist()
        grid = np.arange(rules.cells).reshape(rules.height, rules.width)
        grid = grid[:: 1 - 2 * flip_y, :: 1 - 2 * flip_x]
        self._real = (grid.T if turn and rules.width == rules.height else grid).ravel().tolist()
        self._factors = self._rng.lognormal(0, self._jitter, rules.cells)

    def _scores(self, game: Histories) -> Floats:
        scores = super()._scores(game)
        return scores * self._factors if game is self._game else scores

    def next_move(
        self, result: Result, sunk: int | None = None, ship: int | None = None
    ) -> tuple[int, int]:
        """Note how the last shot went, and choose the next."""
        if result == Result.NONE and self._last is not None:
            self._draw()
        x, y = super().next_move(result, sunk, ship)
        y, x = divmod(self._real[x + self.rules.width * y], self.rules.width)
        return x, y
