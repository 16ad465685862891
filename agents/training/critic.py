"""Wrappers that take the luck of each shot's result out of what an agent learns from."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from battleship import luck
from battleship.agents.training.env import AnyEnv, Fields, TrainingWrapper
from battleship.envs.events import Integers
from battleship.game.dealing import WATER
from battleship.game.histories import Histories
from battleship.support.seeds import random_state

SAMPLES = 32  # layouts behind each chance; any number is unbiased


class ExpectedHits(TrainingWrapper):
    """`expected_hits`: pays `weight` times the chance of a hit, and not for the hit itself."""

    def __init__(self, venv: AnyEnv, weight: float, seed: int) -> None:
        super().__init__(venv)
        self._weight, self._random = weight / self.base.scale, random_state("expected hits", seed)
        # Rules that are too crowded are refused now, before the run's folder is made.
        luck.hit_chances(Histories(self.base.engine.rules, 1), [0], [0], self._random)

    def step_wait(self) -> VecEnvStepReturn:
        games, engine, cells = np.arange(self.num_envs), self.base.engine, self.base.cells
        chance = luck.hit_chances(engine.histories, games, cells, self._random, SAMPLES)
        hit = (engine.ships[games, cells] != WATER) & engine.unfired()[games, cells]
        fields, rewards, dones, infos = super().step_wait()
        return fields, rewards - np.float32(self._weight * (hit - chance)), dones, infos

    def state(self) -> Fields:
        return {"expected_hits": self._random.view(np.int64)}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._random[:] = state.get("expected_hits", self._random).view(np.uint64)


class PosteriorCritic(TrainingWrapper):
    """Pays the turns that each shot saved, by a value of the position that sees the posterior.

    That is the value's TD error, so a decayed sum of these rewards is the advantage. With
    `luck_free` the error is averaged over the results that the shot could have had. The value goes
    on learning from the agent's games.
    """

    def __init__(self, venv: AnyEnv, luck_free: bool, seed: int) -> None:
        super().__init__(venv)
        rules = self.base.engine.rules
        self._learner, self._luck_free = luck.Learner(luck.value_for(rules), seed), luck_free
        self._empty = self._learner.value.features(Histories(rules, 1), [0])
        self._features = self._empty.repeat(self.num_envs, axis=0)
        self._steps: list[tuple[NDArray[Any], ...]] = []
        self._halves = [h for h in np.array_split(np.arange(self.num_envs), 2) if len(h)]
        self._thread = ThreadPoolExecutor(1)  # it ends when the wrapper is collected

    def reset(self) -> Fields:
        self._features[:] = self._empty
        return super().reset()

    def continue_from(self, earlier: AnyEnv) -> None:
        games = np.arange(self.num_envs)
        self._features = self._learner.value.features(self.base.engine.histories, games)

    def _look_ahead(self, games: Integers) -> luck.Outlook:
        """With no samples, the chances are the fast estimate's: a little biased, but not noisy."""
        histories, cells = self.base.engine.histories, self.base.cells[games]
        value, random = self._learner.value, self._learner.random
        return value.look_ahead(histories, games, cells, random, samples=0)

    def step_wait(self) -> VecEnvStepReturn:
        # The kernels release the GIL, so a second core takes half of the games.
        others = self._thread.map(self._look_ahead, self._halves[1:])
        outlooks = [self._look_ahead(self._halves[0]), *others]
        fields, _, dones, infos = super().step_wait()
        errors, features = -self._learner.value(self._features), np.empty_like(self._features)
        for games, outlook in zip(self._halves, outlooks, strict=True):
            outcomes = outlook.outcomes(*(answer[games] for answer in self.base.answers))
            happened = np.arange(len(games)), outcomes
            errors[games] += outlook.worth[happened] - self._luck_free * outlook.luck(outcomes)
            features[games] = outlook.features[happened]
        features[dones] = self._empty
        self._steps.append((self._features, errors, dones))
        self._features = features
        return fields, -errors, dones, infos

    def after_update(self, share_done: float) -> bool:
        self._learner.learn(*map(np.stack, zip(*self._steps, strict=True)))
        self._steps.clear()
        return False

    def state(self) -> Fields:
        own = self._learner.state() | {"features": self._features}
        own["random"] = own["random"].view(np.int64)
        return {f"critic/{name}": array for name, array in own.items()}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        own = {key.removeprefix("critic/"): array for key, array in state.items()}
        self._learner.restore(own | {"random": own["random"].view(np.uint64)})
        self._features[:] = own["features"]
