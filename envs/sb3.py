"""The engine as a Stable-Baselines3 VecEnv."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from battleship.envs.controls import CONTROLS
from battleship.envs.engine import CAPPED, Engine, MapsLike
from battleship.envs.observations import Planes
from battleship.envs.rewards import TERMS, RewardLike
from battleship.game.rules import CONTEST, Rules
from battleship.support.errors import unknown

__all__ = ["BattleshipVecEnv"]


class BattleshipVecEnv(VecEnv):
    """Many games for SB3. A finished game restarts in the same step.

    Its info then holds `terminal_observation`, `TimeLimit.truncated`, `episode` (the return `r`
    and the turns `l`) and `terms` (the return by reward term).
    """

    def __init__(
        self,
        num_envs: int,
        rules: Rules = CONTEST,
        obs: str = "deduced",
        reward: RewardLike = "shaped",
        maps: MapsLike = None,
        actions: str = "cell",
    ) -> None:
        if actions not in CONTROLS:
            raise unknown("actions", actions, CONTROLS)
        self.engine = Engine(num_envs, rules, obs, reward, maps)
        self.engine.seed(np.random.SeedSequence().entropy)
        self.controls = CONTROLS[actions](self.engine.histories)
        self.render_mode = None
        observer = self.engine.observer
        space = Box(observer.low, observer.high, self.observe().shape[1:], np.float32)
        super().__init__(num_envs, space, self.controls.space)

    def observe(self) -> Planes:
        """A new array each time, since SB3 stores an observation only after the next step."""
        return self.controls.view(self.engine.observer.observe())

    def reset(self) -> Planes:
        if self._seeds[0] is not None:
            self.engine.seed(self._seeds[0])
        self._reset_seeds()
        self.engine.reset(np.arange(self.num_envs))
        return self.observe()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._cells = self.controls.cells(np.asarray(actions))

    def step_wait(self) -> VecEnvStepReturn:
        engine = self.engine
        rewards, _ = engine.fire(self._cells)
        dones = engine.status.astype(np.bool_)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        finished = np.flatnonzero(dones)
        final = self.observe()
        for game in finished:
            infos[game] = {
                "terminal_observation": final[game],
                "TimeLimit.truncated": bool(engine.status[game] == CAPPED),
                "episode": {"r": float(engine.terms[game].sum()), "l": int(engine.turns[game])},
                "terms": dict(zip(TERMS, engine.terms[game].tolist(), strict=True)),
            }
        engine.reset(finished)
        return self.observe() if len(finished) else final, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """True for each [game, action] that fires at a fresh cell."""
        return self.controls.masks()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        answers: Sequence[Any] = getattr(self, method_name)(*args, **kwargs)
        return [answers[game] for game in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""
