"""The native Gymnasium vector env."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from battleship.envs.engine import CAPPED, WON, Engine, MapsLike
from battleship.envs.observations import Planes
from battleship.envs.rewards import RewardLike
from battleship.envs.single import METADATA, checked_render_mode
from battleship.game.rules import CONTEST, Rules
from battleship.support.errors import BattleshipError


class BattleshipVectorEnv(VectorEnv[Any, Any, Any]):
    """Many games of `BattleshipEnv` in one call. A finished game restarts on its next step."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        rules: Rules = CONTEST,
        obs: str = "raw",
        reward: RewardLike = "shaped",
        maps: MapsLike = None,
        render_mode: str | None = None,
        reveal: bool = False,
        max_episode_steps: int | None = None,
    ) -> None:
        self.num_envs, self.rules, self.reveal = num_envs, rules, reveal
        self.render_mode = checked_render_mode(render_mode)
        self._engine = Engine(num_envs, rules, obs, reward, maps, max_episode_steps)
        self._seeded = False
        self.single_observation_space = self._engine.observer.space
        self.single_action_space = Discrete(rules.cells)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Planes, dict[str, Any]]:
        """Start all games, or those that `options["reset_mask"]` marks."""
        super().reset(seed=seed)
        if seed is not None or not self._seeded:
            self._engine.seed(self.np_random.integers(2**63))
            self._seeded = True
        self._engine.reset(np.arange(self.num_envs)[(options or {}).get("reset_mask", slice(None))])
        return self._engine.observer.observe(), self._info()

    def step(self, actions: Any) -> tuple[Planes, Any, Any, Any, dict[str, Any]]:
        """Fire at one cell in each game."""
        if not self._seeded:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        cells, engine = np.asarray(actions), self._engine
        if cells.shape != (self.num_envs,) or cells.dtype.kind not in "iu":
            raise BattleshipError(
                f"Expected {self.num_envs} whole numbers, not {cells.dtype} of shape {cells.shape}."
            )
        finished = np.flatnonzero(engine.status)
        rewards, _ = engine.fire(cells.astype(np.int64))
        if len(finished):
            engine.reset(finished)
        won, capped = engine.status == WON, engine.status == CAPPED
        return engine.observer.observe(), rewards, won, capped, self._info()

    def _info(self) -> dict[str, Any]:
        masks = self.action_masks().view(np.int8)
        return {"action_mask": masks, "_action_mask": np.ones(self.num_envs, dtype=np.bool_)}

    def action_masks(self) -> NDArray[np.bool_]:
        """True for each [game, cell] not yet fired at."""
        return self._engine.unfired()

    def render(self) -> tuple[Any, ...] | None:
        """One frame for each game."""
        if self.render_mode is None:
            return None
        games = range(self.num_envs)
        return tuple(self._engine.render(game, self.render_mode, self.reveal) for game in games)
