"""Reading a history, and saying which of its shots cannot be."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any

from battleship.belief.counting import count_exactly
from battleship.belief.placements import Position, position_of
from battleship.game.histories import Histories, read_history
from battleship.game.rules import Result, Rules, Shot
from battleship.support.errors import BattleshipError

CHECK_BUDGET = 5_000_000  # for ruling a history out, whatever the caller's budget
NAMING = "A sink does under sinks=named, and a hit or a sink under sinks=hits."


class ImpossibleHistory(BattleshipError):
    """No layout fits. `turn` counts from 1, and is the first shot after which none does."""

    def __init__(self, message: str, turn: int = 0) -> None:
        super().__init__(message)
        self.turn = turn


def read_shots(history: Iterable[Sequence[Any]], rules: Rules) -> list[Shot]:
    """The shots, if each is well formed and none plainly contradicts the rules or another."""
    shots = read_history(history, rules)
    for turn, shot in enumerate(shots, start=1):
        if shot.sunk is not None and not rules.names_ship(shot.result):
            raise BattleshipError(f"Shot {turn} names a ship. {NAMING}")
    _refuse_contradictions(shots, rules)
    return shots


def position_after(shots: Sequence[Shot], rules: Rules) -> Position:
    """What the shots show, in the form that the kernels take."""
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
        if ruled_out(rules, position_after(shots[: turn - 1], rules)):
            raise first_impossible(shots[: turn - 1], rules)
        raise _error(shots, turn, reason)


def ruled_out(rules: Rules, position: Position, budget: int = CHECK_BUDGET) -> bool:
    """Whether no layout fits, as far as `budget` can tell."""
    counted = count_exactly(rules, position, budget, stop_at_first=True)
    return counted is not None and counted[1] == 0


def first_impossible(
    shots: Sequence[Shot], rules: Rules, budget: int = CHECK_BUDGET
) -> ImpossibleHistory:
    """The error for shots that no layout fits."""

    def impossible(turns: int) -> bool:
        return ruled_out(rules, position_after(shots[:turns], rules), max(budget, CHECK_BUDGET))

    turn = bisect_left(range(len(shots)), True, key=impossible)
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
