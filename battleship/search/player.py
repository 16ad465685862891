"""What the players that score every cell have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from battleship.belief.balance import balanced_chances
from battleship.belief.estimate import estimate
from battleship.belief.explanations import list_explanations
from battleship.belief.placements import Bits, Floats, Position, admissible, placements
from battleship.belief.priors import Prior
from battleship.game.histories import Histories, check_name
from battleship.game.placers import PlacerLike, as_placer
from battleship.game.rules import (
    CONTEST,
    UNKNOWN,
    Result,
    Rules,
    RulesLike,
    Shot,
    as_rules,
)
from battleship.support.jit import kernel
from battleship.support.seeds import random_below, random_state

TIE = 1e-9  # scores this close, relatively, differ only by rounding
MANY_SHIPS, MANY_EXPLANATIONS = 10, 500


def has_many_touching_ships(rules: Rules) -> bool:
    """Whether many ships may touch, so that wrecks run together and no lattice lasts."""
    return rules.touching and len(rules.fleet) >= MANY_SHIPS


@kernel
def _best_cell(scores: Floats, results: NDArray[np.int8], width: int, state: Bits) -> int:
    """An unfired cell with the top score.

    A tie goes to the cell whose four neighbours score least, and then to chance. Shots then pack
    against edges and earlier misses, where random ones would leave gaps that each cost a turn.
    """
    top = 0.0
    for score in scores:
        top = max(top, score)
    best, ties, least = 0, 0, np.inf
    for cell in range(len(scores)):
        if results[cell] == UNKNOWN and scores[cell] >= top * (1 - TIE):
            around = scores[cell - 1] if cell % width else 0.0
            around += scores[cell + 1] if (cell + 1) % width else 0.0
            around += scores[cell - width] if cell >= width else 0.0
            around += scores[cell + width] if cell + width < len(scores) else 0.0
            if around < least - TIE * top:
                ties, least = 0, around
            if around <= least + TIE * top:
                ties += 1
                if random_below(state, ties) == 0:
                    best = cell
    return best


class ScoringPlayer(ABC):
    """Fires at the cell with the highest score. The seed only breaks ties."""

    def __init__(self, rules: RulesLike = CONTEST, seed: int = 0) -> None:
        self.rules = rules = as_rules(rules)
        self._table = placements(rules)
        self._game = Histories(rules, 1)
        self._state = random_state("ties", seed)
        self._last: int | None = None
        self._prior: Prior | None = None

    def _assume(self, placer: PlacerLike) -> None:
        """Take a placer as the prior of `_chances`. None is uniform over layouts."""
        self._prior = None if placer is None else Prior(as_placer(placer, self.rules))

    @property
    def _weights(self) -> Floats | None:
        return self._prior.weights if self._prior else None

    @abstractmethod
    def _scores(self, game: Histories) -> Floats:
        """A score of 0 or more for each cell, and 0 for the fired ones."""

    def _chances(self, position: Position) -> tuple[Floats, float]:
        """The fast `estimate`; or rough chances, where many ships would make it slow and wild."""
        table = self._table
        if len(self.rules.fleet) >= MANY_SHIPS and (
            self.rules.sinks == "silent"
            or list_explanations(table, position, admissible(table, position), MANY_EXPLANATIONS)
            is None
        ):
            return balanced_chances(self.rules, table, position, self._weights), 0.0
        return self._prior.estimate(position) if self._prior else estimate(table, position, None)

    def next_move(
        self, result: Result, sunk: int | None = None, ship: int | None = None
    ) -> tuple[int, int]:
        """Note how the last shot went, and choose the next."""
        if result == Result.NONE or self._last is None:
            self._game.clear(0)
        else:
            check_name(self.rules, sunk)
            self._game.add(0, self._last, result, sunk if ship is None else ship)
        game, width = self._game, self.rules.width
        self._last = _best_cell(self._scores(game), game.results[0], width, self._state)
        y, x = divmod(self._last, width)
        return x, y

    def heatmap(self, history: Sequence[Shot]) -> Floats:
        """The scores after any history, indexed [x, y]."""
        scores = self._scores(Histories.of(history, self.rules))
        return scores.reshape(self.rules.height, self.rules.width).T
