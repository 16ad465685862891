"""The public record of many games, as arrays. Nothing here knows where the ships are."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.game.rules import HIT, MISS, SINK, UNKNOWN, Result, Rules, Shot, is_whole
from battleship.support.errors import BattleshipError
from battleship.support.jit import kernel

TURNS, LAST_CELL, REVISION = range(3)  # the columns of `Histories.counters`


@kernel
def record(
    results: NDArray[np.int8],
    times: NDArray[np.int16],
    names: NDArray[np.int8],
    counters: NDArray[np.int64],
    game: int,
    cell: int,
    result: int,
    sunk: int,
) -> None:
    """Note one shot. A repeat costs a turn and tells nothing new."""
    counters[game, TURNS] += 1
    counters[game, LAST_CELL] = cell
    if results[game, cell] == UNKNOWN:
        results[game, cell] = result
        times[game, cell] = counters[game, TURNS]
        names[game, cell] = sunk
        counters[game, REVISION] += result == SINK


@kernel
def _record_many(
    results: NDArray[np.int8],
    times: NDArray[np.int16],
    names: NDArray[np.int8],
    counters: NDArray[np.int64],
    shots: NDArray[np.int64],
) -> None:
    for row in shots:
        record(results, times, names, counters, row[0], row[1], row[2], row[3])


@kernel
def last_results(
    results: NDArray[np.int8],
    times: NDArray[np.int16],
    counters: NDArray[np.int64],
    repeated_hit: int,
) -> NDArray[np.int64]:
    """What each game's latest shot answered, where a repeat on a ship answers `repeated_hit`."""
    answers = np.zeros(len(results), np.int64)
    for game in range(len(results)):
        cell = counters[game, LAST_CELL]
        if cell >= 0:
            answers[game] = results[game, cell]
            if answers[game] >= HIT and times[game, cell] != counters[game, TURNS]:
                answers[game] = repeated_hit
    return answers


def check_name(rules: Rules, sunk: object) -> None:
    """Refuse a ship that is not in the fleet."""
    if sunk is not None and not (is_whole(sunk) and sunk in range(len(rules.fleet))):
        last = len(rules.fleet) - 1
        raise BattleshipError(f"The ships are numbered 0 to {last}, so none is sunk={sunk!r}.")


def read_history(history: Iterable[Sequence[Any]], rules: Rules) -> list[Shot]:
    """The shots, each `(x, y, result)` or `(x, y, result, sunk)`, if all are well formed.

    Whether any layout fits them is for `battleship.belief` to say.
    """
    shots = []
    for turn, given in enumerate(history, start=1):
        try:
            shot = given if isinstance(given, Shot) else Shot(*given)
        except TypeError:
            raise BattleshipError(
                f"Shot {turn} must be (x, y, result), not {given!r:.60}."
            ) from None
        x, y, result, sunk = shot
        # Teaching reads millions of histories, so the usual shot gets a quick test.
        usual = type(x) is int is type(y) and type(result) is Result and sunk is None
        if not (usual and result and 0 <= x < rules.width and 0 <= y < rules.height):
            try:
                rules.cell(x, y)
                check_name(rules, sunk)
                _check_result(result)
            except BattleshipError as error:
                raise BattleshipError(f"Shot {turn}: {error}") from None
            shot = Shot(int(x), int(y), Result(result), None if sunk is None else int(sunk))
        shots.append(shot)
    return shots


def _check_result(result: object) -> None:
    if not (isinstance(result, int | np.integer) and MISS <= result <= SINK) or result is True:
        raise BattleshipError(f"A shot answers Result.MISS, HIT or SINK, not {result!r}.")


class Histories:
    """Shots and their results for `games` games, indexed [game, cell].

    Kernels check no bounds, so whatever comes in is checked here.

    ```python
    histories = Histories(Rules(), games=8)
    histories.add(game=0, cell=44, result=Result.HIT)
    ```
    """

    def __init__(self, rules: Rules, games: int) -> None:
        self.rules = rules
        self.results = np.zeros((games, rules.cells), dtype=np.int8)  # a cell's first result
        self.times = np.zeros((games, rules.cells), dtype=np.int16)  # that result's turn
        self.names = np.full((games, rules.cells), -1, dtype=np.int8)  # the ship that it named
        # REVISION rises at each sink and each new game, so that caches know when to refresh.
        self.counters = np.zeros((games, 3), dtype=np.int64)
        self.counters[:, LAST_CELL] = -1
        self.arrays = (self.results, self.times, self.names, self.counters)

    @classmethod
    def of(cls, history: Iterable[Sequence[Any]], rules: Rules) -> "Histories":
        """One game with the given shots."""
        histories = cls(rules, 1)
        shots: list[int] = []
        for x, y, result, sunk in read_history(history, rules):
            shots += 0, x + rules.width * y, result, -1 if sunk is None or result == MISS else sunk
        _record_many(*histories.arrays, np.fromiter(shots, np.int64).reshape(-1, 4))
        return histories

    @classmethod
    def by_turn(cls, history: Sequence[Sequence[Any]], rules: Rules) -> "Histories":
        """One game at every turn: row `t` holds its first `t` shots, and the last row all."""
        whole, rows = cls.of(history, rules), cls(rules, len(history) + 1)
        turns = np.arange(len(rows))
        known = whole.times <= turns[:, None]
        rows.results[:] = np.where(known, whole.results, UNKNOWN)
        rows.times[:] = np.where(known, whole.times, 0)
        rows.names[:] = np.where(known, whole.names, -1)
        rows.counters[:, TURNS] = turns
        rows.counters[1:, LAST_CELL] = [rules.cell(shot[0], shot[1]) for shot in history]
        return rows

    def __len__(self) -> int:
        return len(self.results)

    @property
    def turns(self) -> NDArray[np.int64]:
        """Each game's shots so far, repeats included."""
        return self.counters[:, TURNS].copy()

    @property
    def last_cell(self) -> NDArray[np.int64]:
        """The cell of each game's latest shot, or -1 before the first."""
        return self.counters[:, LAST_CELL].copy()

    @property
    def last_result(self) -> NDArray[np.int64]:
        """What each game's latest shot answered, as `Board.fire` does; 0 before the first."""
        return last_results(self.results, self.times, self.counters, HIT)

    @property
    def last_repeated(self) -> NDArray[np.bool_]:
        """Whether each game's latest shot was at a cell already fired at."""
        return self.times[np.arange(len(self)), self.last_cell] != self.turns

    def add(self, game: int, cell: int, result: int, sunk: int | None = None) -> None:
        """Note one shot."""
        check_name(self.rules, sunk)
        if not (0 <= game < len(self.results) and 0 <= cell < self.results.shape[1]):
            raise BattleshipError(f"There is no cell {cell} in game {game}.")
        _check_result(result)
        name = -1 if sunk is None or result == MISS else int(sunk)
        record(*self.arrays, game, cell, int(result), name)

    def add_many(
        self,
        games: NDArray[np.int64],
        cells: NDArray[np.int64],
        results: NDArray[np.int64],
        sunk: NDArray[np.int64],
    ) -> None:
        """Note one shot in each of `games`. `sunk` is -1 where no ship was named."""
        shots = np.stack([games, cells, results, sunk], axis=1, dtype=np.int64)
        least, beyond = (0, 0, MISS, -1), (*self.results.shape, SINK + 1, len(self.rules.fleet))
        wrong = ((shots < least) | (shots >= beyond)).any(axis=1)
        for game, cell, result, name in shots[wrong].tolist():
            self.add(game, cell, result, None if name == -1 else name)  # says what is wrong
        _record_many(*self.arrays, shots)

    def shots(self, game: int) -> list[Shot]:
        """One game's shots in order, without the repeats."""
        cells = np.flatnonzero(self.results[game])
        cells = cells[self.times[game, cells].argsort()]
        width, kinds = self.rules.width, tuple(Result)
        rows = cells.tolist(), self.results[game, cells].tolist(), self.names[game, cells].tolist()
        return [
            Shot(cell % width, cell // width, kinds[result], None if name < 0 else name)
            for cell, result, name in zip(*rows, strict=True)
        ]

    def clear(self, games: NDArray[np.int64] | slice | int) -> None:
        """Start these games afresh."""
        self.results[games] = UNKNOWN
        self.times[games] = 0
        self.names[games] = -1
        self.counters[games, :REVISION] = (0, -1)
        self.counters[games, REVISION] += 1
