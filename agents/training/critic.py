"""Wrappers that take the luck of each shot's result out of what an agent learns from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship import luck
from battleship.agents.training.env import Fields, Practice, Wrapper
from battleship.envs.engine import PLAYING
from battleship.envs.events import Integers
from battleship.envs.rewards import Floats
from battleship.game.dealing import WATER
from battleship.game.histories import Histories
from battleship.support.seeds import random_state

SAMPLES = 32  # layouts behind each chance; any number is unbiased


class ExpectedHits(Wrapper):
    """`expected_hits`: pays `weight` times the chance of a hit, and not for the hit itself."""

    def __init__(self, inner: Practice, weight: float, seed: int) -> None:
        super().__init__(inner)
        self._weight, self._random = weight / self.scale, random_state("expected hits", seed)
        # Rules that are too crowded are refused now, before the run's folder is made.
        luck.hit_chances(Histories(self.engine.rules, 1), [0], [0], self._random)

    def fire(self, actions: Integers) -> Floats:
        games, engine = np.arange(len(actions)), self.engine
        chance = luck.hit_chances(engine.histories, games, actions, self._random, SAMPLES)
        hit = (engine.ships[games, actions] != WATER) & engine.unfired()[games, actions]
        return super().fire(actions) - self._weight * (hit - chance)

    def state(self) -> Fields:
        return super().state() | {"expected_hits": self._random.view(np.int64)}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().restore(state)
        self._random[:] = state.get("expected_hits", self._random).view(np.uint64)


class Critic(Wrapper):
    """`agent.critic=posterior`: pays the turns that each shot saved, by a value of the position.

    That is the value's TD error, so a decayed sum of these rewards is the advantage. With
    `luck_free` the error is averaged over the results that the shot could have had. The value goes
    on learning from the agent's games.
    """

    def __init__(self, inner: Practice, luck_free: bool, seed: int) -> None:
        super().__init__(inner)
        rules, games = self.engine.rules, len(self.engine)
        self._learner, self._luck_free = luck.Learner(luck.value_for(rules), seed), luck_free
        self._empty = self._learner.value.features(Histories(rules, 1), [0])
        self._features = self._empty.repeat(games, axis=0)
        self._steps: list[tuple[NDArray[Any], Floats, NDArray[np.bool_]]] = []

    def restart(self, games: Integers) -> None:
        super().restart(games)
        self._features[games] = self._empty

    def fire(self, actions: Integers) -> Floats:
        games, histories, learner = np.arange(len(actions)), self.engine.histories, self._learner
        outlook = learner.value.look_ahead(histories, games, actions, learner.random, SAMPLES)
        super().fire(actions)
        outcomes = outlook.outcomes(
            *(a[games, actions] for a in (histories.results, histories.names))
        )
        errors = outlook.worth[games, outcomes] - learner.value(self._features)
        if self._luck_free:
            errors -= outlook.luck(outcomes)
        self._steps.append((self._features, errors, self.engine.status != PLAYING))
        self._features = outlook.features[games, outcomes]
        return -errors

    def between_updates(self, share_done: float) -> bool:
        self._learner.learn(*map(np.stack, zip(*self._steps, strict=True)))
        self._steps.clear()
        return super().between_updates(share_done)

    def state(self) -> Fields:
        own = self._learner.state() | {"features": self._features}
        own["random"] = own["random"].view(np.int64)
        return super().state() | {f"critic/{name}": array for name, array in own.items()}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().restore(state)
        own = {
            key.removeprefix("critic/"): state[key] for key in state if key.startswith("critic/")
        }
        self._learner.restore(own | {"random": own["random"].view(np.uint64)})
        self._features[:] = own["features"]
