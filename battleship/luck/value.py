"""The value of a position: the misses still to come. And the value after each outcome of a shot."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from battleship.belief.estimate import ROUNDING
from battleship.belief.placements import Bits, Floats, Ints, Position, placements
from battleship.game.histories import Histories
from battleship.game.rules import HIT, SINK, UNKNOWN, Rules
from battleship.luck import network
from battleship.luck.chances import (
    SAMPLES,
    checked_cells,
    estimated_chances,
    outcome_chances,
    outcome_meanings,
    positions_of,
)
from battleship.luck.features import Features, count_features, describe_each
from battleship.support.errors import BattleshipError

NO_ESTIMATES = np.empty((0, 0))


class _Described(NamedTuple):
    """The positions that some shots may lead to."""

    sources: Ints  # the row, or the game, that each comes from
    positions: Position
    values: Floats


@dataclass(frozen=True, eq=False)
class Outlook:
    """What may follow one shot in each of some games. Outcome 0 is a miss or a repeat."""

    rules: Rules
    chances: Floats  # [row, outcome] they sum to 1, and noise may take one a little below 0
    worth: Floats  # [row, outcome] the value after it, plus 1 for a wasted turn
    features: Features  # [row, outcome, feature] of the position after it
    unbiased: NDArray[np.bool_]  # [row] False in the rare position with too many explanations
    _repeats: NDArray[np.bool_]
    _names: NDArray[np.int8]  # [row, cell] before the shot

    @property
    def expected(self) -> Floats:
        """The misses to expect from here on, this shot's included."""
        return np.einsum("ij,ij->i", self.chances, self.worth)

    def outcomes(self, results: ArrayLike, ships: ArrayLike = -1) -> Ints:
        """The outcome that each row's result stands for. `ships` are those that results named."""
        rules, results = self.rules, np.asarray(results)
        hit, sink = np.ones(len(results), dtype=np.int64), np.full(len(results), 2)
        if rules.names_ship(SINK):
            ships, fleet = np.broadcast_to(ships, results.shape), np.array(rules.fleet)
            named = (self._names[:, :, None] == np.arange(len(fleet))).any(axis=1)
            first_twin = (~named & (fleet == fleet[ships, None])).argmax(axis=1)
            ships = np.where(named[np.arange(len(ships)), ships], ships, first_twin)
            sink += ships
            if rules.names_ship(HIT):
                hit, sink = hit + ships, sink + len(fleet) - 1
        return np.where(self._repeats | (results < HIT), 0, np.where(results == HIT, hit, sink))

    def luck(self, outcomes: Ints) -> Floats:
        """The turns that each outcome cost beyond those expected. Its mean is 0 for any value."""
        actual = self.worth[np.arange(len(outcomes)), outcomes]
        return np.where(self.unbiased, actual - self.expected, 0.0)


@dataclass(frozen=True, eq=False)
class Value:
    """Estimates the misses that a strong player has still to fire. `value_for` gives one."""

    rules: Rules
    weights: network.Weights

    def __post_init__(self) -> None:
        found = {name: array.shape for name, array in self.weights.items()}
        if found != network.shapes(count_features(self.rules)) or not all(
            array.dtype == np.float32 and np.isfinite(array).all()
            for array in self.weights.values()
        ):
            raise BattleshipError("These weights are damaged, or belong to other rules.")

    @property
    def scale(self) -> float:
        """The misses that one unit of the network's output stands for."""
        return self.rules.cells / 10

    def __call__(self, features: Features) -> Floats:
        """The values of positions, from features on the last axis. A won game has 0."""
        count = count_features(self.rules)
        if features.shape[-1:] != (count,):
            raise BattleshipError(f"A position has {count} features, not shape {features.shape}.")
        rows = np.ascontiguousarray(features, dtype=np.float32).reshape(-1, count)
        return self.scale * network.forward(self.weights, rows).reshape(features.shape[:-1])

    def features(self, histories: Histories, games: ArrayLike) -> Features:
        """The features of these games' positions, indexed [row of `games`, feature]."""
        return self._describe(self._positions(histories, games), NO_ESTIMATES)

    def look_ahead(
        self,
        histories: Histories,
        games: ArrayLike,
        cells: ArrayLike,
        state: Bits,
        samples: int = SAMPLES,
    ) -> Outlook:
        """What may follow a shot at each game's cell. It advances `state`, from `random_state`.

        More `samples` make the chances less noisy. They are unbiased with one or more. With
        0 they are the fast estimate's: quicker, free of noise, and off by about 0.01.
        """
        positions = self._positions(histories, games)
        chances, unbiased = outcome_chances(self.rules, positions, cells, state, samples)
        shots = np.array(cells, dtype=np.int64)
        possible = chances != 0
        possible[:, 0] = True  # its chance is what the others leave, so 0 doesn't rule it out
        return self._outlook(positions, shots, chances, unbiased, possible, NO_ESTIMATES)[0]

    def _outlook(
        self,
        positions: Position,
        cells: Ints,
        chances: Floats,
        unbiased: NDArray[np.bool_],
        possible: NDArray[np.bool_],
        estimates: Floats,
    ) -> tuple[Outlook, _Described]:
        """Describe the position after each outcome that is `possible`."""
        rows, outcomes = possible.nonzero()
        repeats = positions[0][np.arange(len(cells)), cells] != UNKNOWN
        after = results, times, names = _select(positions, rows)
        new = np.flatnonzero(~repeats[rows])
        fired, meanings = (new, cells[rows[new]]), outcome_meanings(self.rules)
        results[fired], names[fired] = meanings[0][outcomes[new]], meanings[1][outcomes[new]]
        times[fired] = positions[1].max(axis=1)[rows[new]] + 1
        described = self._describe(after, estimates)
        features = np.zeros((*chances.shape, described.shape[1]), dtype=np.float32)
        values, worth = self(described), np.zeros(chances.shape)
        features[possible], worth[possible] = described, values
        worth[:, 0] += 1
        outlook = Outlook(self.rules, chances, worth, features, unbiased, repeats, positions[2])
        return outlook, _Described(rows, after, values)

    def _describe(self, positions: Position, estimates: Floats) -> Features:
        out = np.zeros((len(positions[0]), count_features(self.rules)), dtype=np.float32)
        describe_each(placements(self.rules), positions, out, estimates)
        return out

    def _positions(self, histories: Histories, games: ArrayLike) -> Position:
        if histories.rules != self.rules:
            raise BattleshipError("These games have other rules than the value. Use value_for.")
        return positions_of(histories, games)


class Tracker:
    """A value's look-ahead with `samples=0`, for games that go on a shot at a time, as in training.

    A game's position was one of the last call's outcomes, so its fast estimate and its value are
    known already. Any other position is worked out afresh, so games may restart at any time.
    Outcomes that add nothing to `expected` are skipped, so their `worth` means nothing.

    ```python
    before, outlook = Tracker(value_for("contest")).look_ahead(histories, games, cells)
    turns_saved = before - outlook.expected
    ```
    """

    def __init__(self, value: Value) -> None:
        self.value = value
        self._last: _Described | None = None
        self._estimates = NO_ESTIMATES  # a row for each position of `_last`, and room for more

    def look_ahead(
        self, histories: Histories, games: ArrayLike, cells: ArrayLike
    ) -> tuple[Floats, Outlook]:
        """Each game's value now, and what may follow a shot at its cell."""
        value, table = self.value, placements(self.value.rules)
        positions, numbers = value._positions(histories, games), np.array(games, dtype=np.int64)
        shots, outcomes = checked_cells(cells, positions), len(outcome_meanings(value.rules)[0])
        room = max(len(shots), len(histories)) * (outcomes + 1)
        if len(self._estimates) < room:
            self._last, self._estimates = None, np.empty((room, len(table.kinds)))
        rows, before = self._recall(histories, numbers)
        self._last = None  # its estimates are about to be overwritten
        new = np.flatnonzero(rows < 0)
        if len(new):
            first = len(self._estimates) - len(new)
            before[new] = value(value._describe(_select(positions, new), self._estimates[first:]))
            rows[new] = first + np.arange(len(new))
        chances, unbiased = np.zeros((len(shots), outcomes)), np.ones(len(shots), dtype=np.bool_)
        estimated_chances(table, positions, shots, self._estimates, rows, chances)
        outlook, described = value._outlook(
            positions, shots, chances, unbiased, abs(chances) > ROUNDING, self._estimates
        )
        self._last = described._replace(sources=numbers[described.sources])
        return before, outlook

    def _recall(self, histories: Histories, games: Ints) -> tuple[Ints, Floats]:
        """The row of `_last` that holds each game's position, or else -1; and that row's value."""
        rows, values, last = np.full(len(histories), -1), np.zeros(len(histories)), self._last
        if last is not None and last.sources.max(initial=0) < len(histories):
            same = np.ones(len(last.sources), dtype=np.bool_)
            now = positions_of(histories, last.sources)
            for array in range(len(now)):
                same &= (last.positions[array] == now[array]).all(axis=1)
            rows[last.sources[same]] = np.flatnonzero(same)
            values[last.sources[same]] = last.values[same]
        return rows[games], values[games]


def _select(positions: Position, rows: Ints) -> Position:
    return positions[0][rows], positions[1][rows], positions[2][rows]
