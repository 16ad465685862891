"""Where the ships may be, given the shots so far."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import factorial, inf, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.belief.counting import count_exactly, forecast
from battleship.belief.estimate import by_ship, estimate
from battleship.belief.placements import Floats, Position, placements, position_of
from battleship.belief.sampling import Sample, sample
from battleship.belief.weighing import Scale
from battleship.game.histories import Histories, check_name
from battleship.game.placer import Own, Placer
from battleship.game.placers import PlacerLike, as_placer
from battleship.game.rules import (
    CONTEST,
    UNKNOWN,
    Result,
    Rules,
    RulesLike,
    Shot,
    as_rules,
    is_whole,
)
from battleship.support.errors import BattleshipError

BUDGET = 2_000_000_000  # a few seconds at most, and enough for any position of the contest's game
CHECK_BUDGET = 5_000_000  # for ruling a history out, whatever the caller's budget
MARGIN = 1.3  # for the error of a forecast
TRACE = 1e-5  # of the fast estimate goes into a sample, so that nothing possible is given as 0


class ImpossibleHistory(BattleshipError):
    """No layout fits. `turn` counts from 1, and is the first shot after which none does."""

    def __init__(self, message: str, turn: int = 0) -> None:
        super().__init__(message)
        self.turn = turn


@dataclass(frozen=True, eq=False)
class Belief:
    """The posterior. Its prior is uniform over layouts, unless it was given a placer."""

    count: int  # the layouts that fit; ships of equal length count as different
    probability: NDArray[np.float64]  # [x, y] the chance that a ship covers the cell
    ship_probability: NDArray[np.float64]  # [ship, x, y] the same for each ship of the fleet
    exact: bool  # False when all three are estimates
    error: float = 0.0  # a 95% bound on the error of every cell of `probability`; 0 when exact


def posterior(
    history: Iterable[Sequence[Any]],
    rules: RulesLike = CONTEST,
    budget: int = BUDGET,
    placer: PlacerLike = None,
) -> Belief:
    """The belief after these shots, each `(x, y, result)` or `(x, y, result, sunk)`, in order.

    It counts exactly if that should take at most `budget` steps, and samples otherwise; 0 always
    samples. Raises `ImpossibleHistory` if it finds that no layout fits.

    A `placer` is the prior. A function stands as the weights that are fitted to its maps.
    """
    if not is_whole(budget) or budget < 0:
        raise BattleshipError(f"budget must be a whole number of 0 or more, not {budget!r}.")
    rules, budget = as_rules(rules), min(int(budget), 2**56)  # so that counts stay within 64 bits
    shots = [_read(shot, turn, rules) for turn, shot in enumerate(history, start=1)]
    _refuse_contradictions(shots, rules)
    table, position = placements(rules), _position(shots, rules)
    # A count that runs out of budget is time wasted, which matters unless the budget is small.
    promising = budget <= CHECK_BUDGET or MARGIN * forecast(rules, position) <= budget
    counted = count_exactly(rules, position, budget) if budget and promising else None
    if counted is None and _ruled_out(shots, rules, CHECK_BUDGET):
        raise _first_impossible(shots, rules, CHECK_BUDGET)
    if counted is not None and counted[1] == 0:
        raise _first_impossible(shots, rules, max(budget, CHECK_BUDGET))
    chances, layouts, error = (*counted, 0.0) if counted else _approximate(rules, position)
    exact = counted is not None
    if placer is not None and (prior := as_placer(placer, rules)).name != "uniform":
        chances, error = _under(prior, position, layouts if exact else inf)
        exact = exact and error == 0 and not isinstance(prior, Own)

    covers = by_ship(table, position, chances).clip(0, 1)
    results = position[0]
    overall = np.where(results == UNKNOWN, covers.sum(axis=0).clip(0, 1), results >= Result.HIT)
    named = {shot.sunk for shot in shots}
    twins = Counter(length for ship, length in enumerate(rules.fleet) if ship not in named)
    return Belief(
        count=max(round(layouts * prod(map(factorial, twins.values()))), 1),
        probability=_as_grid(overall, rules),
        ship_probability=_as_grid(covers, rules),
        exact=exact,
        error=error,
    )


def require_possible(history: Iterable[Sequence[Any]], rules: Rules) -> None:
    """Raise `ImpossibleHistory` where `posterior` with no budget would, but without sampling."""
    shots = [_read(shot, turn, rules) for turn, shot in enumerate(history, start=1)]
    _refuse_contradictions(shots, rules)
    if _ruled_out(shots, rules, CHECK_BUDGET):
        raise _first_impossible(shots, rules, CHECK_BUDGET)


def _approximate(rules: Rules, position: Position, scale: Scale | None = None) -> Sample:
    rough, layouts = estimate(placements(rules), position, scale.weights if scale else None)
    drawn = sample(rules, position, scale)
    if drawn is None:
        return Sample(rough, layouts, 1.0)
    return drawn._replace(chances=(1 - TRACE) * drawn.chances + TRACE * rough)


def _under(placer: Placer, position: Position, layouts: float) -> tuple[Floats, float]:
    """The chances of placements with a placer as the prior, and their error."""
    scale = Scale(placer, position)
    if (uses := scale.exact_uses(layouts)) is not None:
        if not uses.any():
            raise ImpossibleHistory(f"No fleet from placer={placer.name} fits these shots.")
        return uses * len(placer.rules.fleet) / uses.sum(), 0.0
    drawn = _approximate(placer.rules, position, scale)
    return drawn.chances, drawn.error


def _as_grid(values: Floats, rules: Rules) -> Floats:
    return values.reshape(*values.shape[:-1], rules.height, rules.width).swapaxes(-1, -2).copy()


def _read(shot: Sequence[Any], turn: int, rules: Rules) -> Shot:
    try:
        x, y, result, sunk = Shot(*shot)
    except TypeError:
        raise BattleshipError(f"Shot {turn} must be (x, y, result), not {shot!r}.") from None
    try:
        rules.cell(x, y)
        check_name(rules, sunk)
    except BattleshipError as error:
        raise BattleshipError(f"Shot {turn}: {error}") from None
    if not is_whole(result) or result not in (Result.MISS, Result.HIT, Result.SINK):
        raise BattleshipError(f"Shot {turn} must answer Result.MISS, HIT or SINK, not {result!r}.")
    if sunk is not None and not rules.names_ship(result):
        raise BattleshipError(
            f"Shot {turn} names a ship. A sink does under sinks=named, and a hit or a sink under "
            "sinks=hits."
        )
    return Shot(int(x), int(y), Result(result), None if sunk is None else int(sunk))


def _position(shots: Sequence[Shot], rules: Rules) -> Position:
    firsts: dict[tuple[int, int], Shot] = {}
    for shot in shots:
        first = firsts.setdefault((shot.x, shot.y), shot)
        if first.sunk is None and shot.sunk is not None:  # a repeat may supply a missing name
            firsts[shot.x, shot.y] = first._replace(sunk=shot.sunk)
    return position_of(Histories.of(firsts.values(), rules))


def _error(shots: Sequence[Shot], turn: int, reason: str) -> ImpossibleHistory:
    x, y, result, _ = shots[turn - 1]
    what = f"Shot {turn}, a {result.name.lower()} at ({x}, {y}),"
    return ImpossibleHistory(f"{what} is impossible: {reason}.", turn)


def _refuse_contradictions(shots: Sequence[Shot], rules: Rules) -> None:
    """Catch what a position cannot show, such as a repeat that changes its answer."""
    answers: dict[tuple[int, int], Result] = {}
    owners: dict[tuple[int, int], int] = {}
    gone, struck, sinks = set(), 0, 0
    for turn, (x, y, result, sunk) in enumerate(shots, start=1):
        reason = None
        if sunk is not None and owners.setdefault((x, y), sunk) != sunk:
            reason = f"that cell was fired at before, and held ship {owners[x, y]}"
        elif (x, y) in answers:
            if result != answers[x, y]:
                reason = f"that cell was fired at before, and must say {answers[x, y].name.lower()}"
        else:
            answers[x, y] = min(result, Result.HIT)
            struck, sinks = struck + (result >= Result.HIT), sinks + (result == Result.SINK)
            if result == Result.SINK and rules.sinks == "silent":
                reason = "under sinks=silent a sink answers hit"
            elif sunk is not None and sunk in gone:
                reason = f"ship {sunk} has already sunk"
            elif struck > sum(rules.fleet) or sinks > len(rules.fleet):
                reason = "the whole fleet has already sunk"
            if result == Result.SINK:
                gone.add(sunk)
        if reason is None:
            continue
        if _ruled_out(shots[: turn - 1], rules, CHECK_BUDGET):
            raise _first_impossible(shots[: turn - 1], rules, CHECK_BUDGET)
        raise _error(shots, turn, reason)


def _ruled_out(shots: Sequence[Shot], rules: Rules, budget: int) -> bool:
    """Whether no layout fits, as far as `budget` can tell."""
    counted = count_exactly(rules, _position(shots, rules), budget, stop_at_first=True)
    return counted is not None and counted[1] == 0


def _first_impossible(shots: Sequence[Shot], rules: Rules, budget: int) -> ImpossibleHistory:
    turn = bisect_left(range(len(shots)), True, key=lambda n: _ruled_out(shots[:n], rules, budget))
    ship = shots[turn - 1].sunk
    reasons = {
        Result.MISS: "every layout that fits the earlier shots has a ship there",
        Result.HIT: "in every layout that fits the earlier shots, that cell is water"
        + ("" if ship is None else f", holds another ship than {ship}")
        + ("" if rules.sinks == "silent" else " or sinks a ship"),
        Result.SINK: "in no layout that fits the earlier shots would that cell sink "
        + ("a ship" if ship is None else f"ship {ship}"),
    }
    return _error(shots, turn, reasons[shots[turn - 1].result])
