"""The value of a position: the misses still to come. And what each outcome of a shot is worth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from battleship.belief.placements import Bits, Floats, Ints, Position, placements
from battleship.game.histories import Histories
from battleship.game.rules import HIT, SINK, UNKNOWN, Rules
from battleship.luck import network
from battleship.luck.chances import SAMPLES, outcome_chances, positions_of
from battleship.luck.features import Features, count_features, describe, describe_outcomes
from battleship.search.lattices import lattice_memo
from battleship.support.errors import BattleshipError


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
        positions, table = self._positions(histories, games), placements(self.rules)
        out = np.zeros((len(positions[0]), count_features(self.rules)), dtype=np.float32)
        memo = lattice_memo(table)
        for row, position in enumerate(zip(*positions, strict=True)):
            describe(table, position, memo, out[row])
        return out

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
        rules, positions = self.rules, self._positions(histories, games)
        chances, unbiased = outcome_chances(rules, positions, cells, state, samples)
        shots = np.array(cells, dtype=np.int64)
        features = np.zeros((*chances.shape, count_features(rules)), dtype=np.float32)
        describe_outcomes(placements(rules), positions, shots, chances, features)
        worth = self(features)
        worth[:, 0] += 1
        repeats = positions[0][np.arange(len(shots)), shots] != UNKNOWN
        return Outlook(rules, chances, worth, features, unbiased, repeats, positions[2])

    def _positions(self, histories: Histories, games: ArrayLike) -> Position:
        if histories.rules != self.rules:
            raise BattleshipError("These games have other rules than the value. Use value_for.")
        return positions_of(histories, games)
