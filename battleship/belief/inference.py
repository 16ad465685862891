"""Where the ships may be, given the shots so far."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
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
from battleship.belief.placements import Floats, Ints, Position, placements
from battleship.belief.priors import LayoutPrior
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
# The error at which sampling stops. It is a 95% bound, so GOAL leaves a margin below 0.005.
GOAL, GOAL_FOR_PLACERS = 0.0035, 0.012
MOST_DRAWN = 20_000_000  # ship cells in all the boards of a sample, which bounds the memory
TRACE = 1e-5  # of the fast estimate goes into a sample, so that nothing possible is given as 0


@dataclass(frozen=True, eq=False)
class Belief:
    """The posterior: where the ships may be. `posterior` and `posterior_of_picture` make one.

    Attributes:
        count: The layouts that fit, whatever the prior. Ships of equal length count as different.
        probability: For each `[x, y]`, the chance that a ship covers the cell.
        ship_probability: The same for each `[ship, x, y]`.
        exact: Whether all three are exact. If not, the chances are estimates.
        error: A 95% bound on the error of every cell of `probability`; 0 when exact.
        counted: Whether `count` is exact. It often is where the chances are not.
    """

    count: int
    probability: NDArray[np.float64]
    ship_probability: NDArray[np.float64]
    exact: bool
    error: float = 0.0
    counted: bool = False
    _given: tuple[Placer, Position] | None = field(default=None, repr=False)

    def sample(self, count: int, seed: int = 0) -> list[Board]:
        """Draw whole layouts from the posterior, as boards with no shots fired.

        Args:
            count: How many to draw: up to about a million of the contest's.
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
        if count > (most := MOST_DRAWN // sum(placer.rules.fleet)):
            raise BattleshipError(
                f"{count:,} boards would take too much memory. Draw at most {most:,} at a time, "
                "with another seed each time."
            )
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
        budget: It counts the layouts if that should take at most so many steps, and samples
            otherwise. 0 always samples.
        placer: The prior; without one, the rules' own placement. "uniform" makes all layouts
            equally likely. A function stands as the weights that are fitted to its maps.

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
    affordable = budget <= CHECK_BUDGET or MARGIN * forecast(rules, position) <= budget
    counted = count_exactly(rules, position, budget) if budget and affordable else None
    if counted[1] == 0 if counted else ruled_out(rules, position):
        return None
    hider, uniform = as_placer(placer, rules), LayoutPrior(as_placer("uniform", rules), position)
    prior = LayoutPrior(hider, position)
    goal = GOAL if placer is None or prior.sequential else GOAL_FOR_PLACERS
    if counted:
        chances, layouts, error = Chances(*counted, error=0.0)
    else:
        chances, layouts, error = _sampled(
            uniform, goal if prior.name == "uniform" else GOAL_FOR_PLACERS
        )
    if prior.name != "uniform":
        chances, error = _weighed(prior, goal, counted)

    results = position[0]
    covers = by_ship(placements(rules), position, chances).clip(0, 1)
    overall = np.where(results == UNKNOWN, covers.sum(axis=0).clip(0, 1), results >= HIT)
    return Belief(
        count=max(round(layouts * prior.orders), 1),
        probability=_as_grid(overall, rules),
        ship_probability=_as_grid(covers, rules),
        exact=counted is not None and error == 0 and not isinstance(hider, FunctionPlacer),
        error=error,
        counted=counted is not None,
        _given=(hider, position),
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
    return grids_at(_draw(as_placer(placer, rules), position, count, state), rules)


def _none_fits(name: str) -> ImpossibleHistory:
    return ImpossibleHistory(f"No fleet from placer={name} was found to fit these shots.")


def _draw(placer: Placer, position: Position, count: int, state: State) -> Ints:
    fleets = draw_fleets(LayoutPrior(placer, position), count, state)
    if fleets is None:
        raise _none_fits(placer.name)
    return fleets


def _sampled(prior: LayoutPrior, goal: float, uniform: Floats | None = None) -> Chances:
    weights = None if prior.name == "uniform" else prior.weights
    rough, layouts = estimate(prior.table, prior.position, weights)
    if uniform is not None:
        rough = uniform
    if drawn := sampled_chances(prior, goal, uniform):
        return drawn._replace(chances=(1 - TRACE) * drawn.chances + TRACE * rough)
    return Chances(rough, layouts, 1.0)


def _weighed(
    prior: LayoutPrior, goal: float, counted: tuple[Floats, int] | None
) -> tuple[Floats, float]:
    """The chances of placements under a prior, and their error, after `count_exactly`."""
    uniform, layouts = counted if counted and prior.sequential else (None, 0)
    if counted and (listed := prior.list_all(MOST_WEIGHED, layouts)):
        if not listed[1].any():
            raise _none_fits(prior.name)
        return tally(*listed, len(prior.weights)), 0.0
    drawn = _sampled(prior, goal, uniform)
    return drawn.chances, drawn.error


def _as_grid(values: Floats, rules: Rules) -> Floats:
    return values.reshape(*values.shape[:-1], rules.height, rules.width).swapaxes(-1, -2).copy()
