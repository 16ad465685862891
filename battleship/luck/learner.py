"""A value that keeps learning, by TD(lambda) on errors from which the luck is gone."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.belief.placements import Floats
from battleship.luck import network
from battleship.luck.features import Features
from battleship.luck.value import Value
from battleship.support.errors import BattleshipError
from battleship.support.seeds import derive_seed, random_state

BATCH = 512
MOMENTUM, MEMORY = 0.9, 0.995  # Adam's betas


def sum_errors(errors: Floats, ended: NDArray[np.bool_], decay: float) -> Floats:
    """Each step's error plus the later ones of its game, decayed. Steps run along the first axis.

    `ended` marks a game's last step. An error is `Outlook.expected` less the value before the shot.
    """
    sums, later = np.empty(errors.shape), np.zeros(errors.shape[1:])
    for step in range(len(errors) - 1, -1, -1):
        sums[step] = later = errors[step] + decay * later * ~ended[step]
    return sums


class Learner:
    """A private copy of a value, as `value`, with its optimiser.

    `random` is a state to pass to `look_ahead`, so that `state()` holds all that a resume needs.
    """

    def __init__(self, value: Value, seed: int = 0, rate: float = 3e-4, decay: float = 0.8) -> None:
        self.value = Value(value.rules, {name: w.copy() for name, w in value.weights.items()})
        self.rate, self.decay = rate, decay
        self.random = random_state("learner", seed)
        self._arrays: dict[str, NDArray[Any]] = {
            **self.value.weights,
            **{f"{n}.{m}": np.zeros_like(w) for n, w in value.weights.items() for m in "mv"},
            "steps": np.zeros(1, dtype=np.int64),
            "random": self.random,
        }

    def learn(self, features: Features, errors: Floats, ended: NDArray[np.bool_]) -> None:
        """One pass over a rollout, indexed [step, game]. `features` are from before each shot."""
        if not features.shape[:-1] == errors.shape == ended.shape:
            raise BattleshipError("features, errors and ended must cover the same steps and games.")
        targets = self.value(features) + sum_errors(errors, ended.astype(np.bool_), self.decay)
        rows, targets = features.reshape(-1, features.shape[-1]), targets.ravel()
        seed = derive_seed(self.random[0], self._arrays["steps"][0])
        order = np.random.default_rng(seed).permutation(len(rows))
        for batch in np.array_split(order, max(len(order) // BATCH, 1)) if len(order) else ():
            self.step(rows[batch], targets[batch])

    def step(self, features: Features, targets: Floats) -> None:
        """One step of Adam towards these values."""
        arrays, wanted = self._arrays, (targets / self.value.scale).astype(np.float32)
        arrays["steps"] += 1
        steps = int(arrays["steps"][0])
        rate = self.rate * (1 - MEMORY**steps) ** 0.5 / (1 - MOMENTUM**steps)
        for name, slope in network.gradients(self.value.weights, features, wanted).items():
            mean, square = arrays[f"{name}.m"], arrays[f"{name}.v"]
            mean += (1 - MOMENTUM) * (slope - mean)
            square += (1 - MEMORY) * (slope * slope - square)
            arrays[name] -= rate * mean / (np.sqrt(square) + 1e-8)

    def state(self) -> dict[str, NDArray[Any]]:
        """A copy of the weights, the optimiser and the random state."""
        return {name: array.copy() for name, array in self._arrays.items()}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        """Go on from what `state()` gave."""
        for name, array in self._arrays.items():
            if name not in state or (state[name].shape, state[name].dtype) != (
                array.shape,
                array.dtype,
            ):
                raise BattleshipError(f"The value's state is damaged, or for other rules: {name}.")
        for name, array in self._arrays.items():
            array[...] = state[name]
