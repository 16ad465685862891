"""Where the ships may be, given the shots so far."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import factorial, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.belief.consistency import (
    CHECK_BUDGET,
    ImpossibleHistory,
    first_impossible,
    position_after,
    read_shots,
    ruled_out,
)
from battleship.belief.counting import count_exactly, forecast
from battleship.belief.estimate import by_ship, estimate
from battleship.belief.layout_prior import LayoutPrior
from battleship.belief.placements import Floats, Ints, Position, placements
from battleship.belief.sampling import Chances, draw_fleets, sampled_chances, tally
from battleship.game.board import Board
from battleship.game.dealing import State, grids_at
from battleship.game.placer import FunctionPlacer, Placer
from battleship.game.placers import PlacerLike, as_placer
from battleship.game.rules import CONTEST, HIT, UNKNOWN, Rules, RulesLike, as_rules, is_whole
from battleship.game.spots import Grids, boards_at
from battleship.support.errors import BattleshipError
from battleship.support.seeds import random_state

BUDGET = 2_000_000_000  # a few seconds at most, and enough for any position of the contest's game
MARGIN = 1.3  # for the error of a forecast
MOST_WEIGHED = 5_000_000  # ships in all the layouts that a placer weighs, which bounds the memory
TRACE = 1e-5  # of the fast estimate goes into a sample, so that nothing possible is given as 0


@dataclass(frozen=True, eq=False)
class Belief:
    """The posterior: where the ships may be. `posterior` and `posterior_of_picture` make one.

    Attributes:
        count: The layouts that fit. Ships of equal length count as different.
        probability: For each `[x, y]`, the chance that a ship covers the cell.
        ship_probability: The same for each `[ship, x, y]`.
        exact: False when those three are estimates.
        error: A 95% bound on the error of every cell of `probability`; 0 when exact.
    """

    count: int
    probability: NDArray[np.float64]
    ship_probability: NDArray[np.float64]
    exact: bool
    error: float = 0.0
    _given: tuple[Placer, Position] | None = field(default=None, repr=False)

    def sample(self, count: int, seed: int = 0) -> list[Board]:
        """Draw whole layouts from the posterior, as boards with no shots fired.

        Args:
            count: How many to draw.
            seed: The same seed gives the same boards.

        Example:
            ```python
            boards = posterior([(4, 4, Result.HIT)]).sample(100, seed=1)
            assert all(board.fire(4, 4) is Result.HIT for board in boards)
            ```
        """
        if not is_whole(count) or count < 0:
            raise BattleshipError(f"count must be a whole number of 0 or more, not {count!r}.")
        if self._given is None:
            raise BattleshipError("Only a belief that `posterior` made can be sampled.")
        placer, position = self._given
        fleets = _draw(placer, position, int(count), random_state("belief", seed))
        return boards_at(fleets, placer.rules)


def posterior(
    history: Iterable[Sequence[Any]],
    rules: RulesLike = CONTEST,
    budget: int = BUDGET,
    placer: PlacerLike = None,
) -> Belief:
    """The belief after some shots.

    Args:
        history: The shots in order, each `(x, y, result)` or `(x, y, result, sunk)`.
        rules: `Rules`, a preset's name or a dict of options.
        budget: It counts exactly if that should take at most so many steps, and samples
            otherwise. 0 always samples.
        placer: The prior; without one, all layouts are equally likely. A function stands as the
            weights that are fitted to its maps.

    Raises:
        ImpossibleHistory: If it finds that no layout fits.

    Example:
        ```python
        belief = posterior([(4, 4, Result.HIT), (4, 3, Result.MISS)], "small")
        belief.probability[3, 4]
        ```
    """
    rules = as_rules(rules)
    shots = read_shots(history, rules)
    if belief := belief_at(position_after(shots, rules), rules, budget, placer):
        return belief
    raise first_impossible(shots, rules, min(budget, BUDGET))


def belief_at(position: Position, rules: Rules, budget: int, placer: PlacerLike) -> Belief | None:
    """As `posterior`, but None where it finds that no layout fits."""
    if not is_whole(budget) or budget < 0:
        raise BattleshipError(f"budget must be a whole number of 0 or more, not {budget!r}.")
    budget = min(int(budget), 2**56)  # so that counts stay within 64 bits
    # A count that runs out of budget is time wasted, which matters unless the budget is small.
    promising = budget <= CHECK_BUDGET or MARGIN * forecast(rules, position) <= budget
    counted = count_exactly(rules, position, budget) if budget and promising else None
    if counted[1] == 0 if counted else ruled_out(rules, position):
        return None
    uniform, prior = _prior(None, rules), _prior(placer, rules)
    chances, layouts, error = (
        (*counted, 0.0) if counted else _sampled(LayoutPrior(uniform, position))
    )
    if prior.name != "uniform":
        chances, error = _weighed(LayoutPrior(prior, position), exactly=counted is not None)

    results, _, names = position
    covers = by_ship(placements(rules), position, chances).clip(0, 1)
    overall = np.where(results == UNKNOWN, covers.sum(axis=0).clip(0, 1), results >= HIT)
    twins = Counter(length for ship, length in enumerate(rules.fleet) if ship not in names)
    return Belief(
        count=max(round(layouts * prod(map(factorial, twins.values()))), 1),
        probability=_as_grid(overall, rules),
        ship_probability=_as_grid(covers, rules),
        exact=counted is not None and error == 0 and not isinstance(prior, FunctionPlacer),
        error=error,
        _given=(prior, position),
    )


def require_possible(history: Iterable[Sequence[Any]], rules: Rules) -> Position:
    """Raise `ImpossibleHistory` where `posterior` with no budget would, but without sampling."""
    shots = read_shots(history, rules)
    if ruled_out(rules, position := position_after(shots, rules)):
        raise first_impossible(shots, rules)
    return position


def posterior_grids(
    history: Iterable[Sequence[Any]],
    rules: Rules,
    count: int,
    state: State,
    placer: PlacerLike = None,
) -> Grids:
    """`Belief.sample` in the form that `Placer.deal` gives, without working out any chances."""
    position = require_possible(history, rules)
    return grids_at(_draw(_prior(placer, rules), position, count, state), rules)


def _prior(placer: PlacerLike, rules: Rules) -> Placer:
    return as_placer("uniform" if placer is None else placer, rules)


def _none_fits(name: str) -> ImpossibleHistory:
    return ImpossibleHistory(f"No fleet from placer={name} was found to fit these shots.")


def _draw(placer: Placer, position: Position, count: int, state: State) -> Ints:
    fleets = draw_fleets(LayoutPrior(placer, position), count, state)
    if fleets is None:
        raise _none_fits(placer.name)
    return fleets


def _sampled(prior: LayoutPrior) -> Chances:
    weights = None if prior.name == "uniform" else prior.weights
    rough, layouts = estimate(prior.table, prior.position, weights)
    if drawn := sampled_chances(prior):
        return drawn._replace(chances=(1 - TRACE) * drawn.chances + TRACE * rough)
    return Chances(rough, layouts, 1.0)


def _weighed(prior: LayoutPrior, exactly: bool) -> tuple[Floats, float]:
    """The chances of placements with a placer as the prior, and their error."""
    if exactly and (listed := prior.list_all(MOST_WEIGHED)):
        if not listed[1].any():
            raise _none_fits(prior.name)
        return tally(*listed, len(prior.weights)), 0.0
    drawn = _sampled(prior)
    return drawn.chances, drawn.error


def _as_grid(values: Floats, rules: Rules) -> Floats:
    return values.reshape(*values.shape[:-1], rules.height, rules.width).swapaxes(-1, -2).copy()
