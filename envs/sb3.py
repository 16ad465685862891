"""The engine as a Stable-Baselines3 VecEnv."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from battleship.envs.controls import CONTROLS
from battleship.envs.engine import STOPPED, Engine
from battleship.envs.events import Integers
from battleship.envs.map_source import MapsLike
from battleship.envs.observations import Observer, ObsLike
from battleship.envs.planes import Planes
from battleship.envs.rewards import Paymaster, RewardLike
from battleship.game.placers import PlacerLike
from battleship.game.rules import CONTEST, RulesLike, as_rules
from battleship.support.errors import unknown

__all__ = ["BattleshipVecEnv"]


class BattleshipVecEnv(VecEnv):
    """Many games for SB3. A finished game restarts in the same step.

    Each info holds the shot's `result`. A finished game's also holds `terminal_observation`,
    `TimeLimit.truncated`, `episode` (the return `r` and the turns `l`) and `terms` (the return by
    reward term).
    """

    render_mode = None

    def __init__(
        self,
        num_envs: int,
        rules: RulesLike = CONTEST,
        obs: ObsLike = "deduced",
        reward: RewardLike = "hits",
        maps: MapsLike = None,
        actions: str = "cell",
        placer: PlacerLike = None,
        max_episode_steps: int | None = None,
    ) -> None:
        if actions not in CONTROLS:
            raise unknown("actions", actions, CONTROLS)
        self.engine = Engine(num_envs, as_rules(rules), maps, max_episode_steps, placer)
        self.engine.map_source.seed(np.random.SeedSequence().entropy)
        self.observer = Observer(obs, self.engine.histories)
        self.controls = CONTROLS[actions](self.engine.histories)
        self._paymaster = Paymaster(reward, self.engine)
        self.returns = np.zeros((num_envs, 0))  # [game, term] so far, once the terms are known
        super().__init__(num_envs, self._space(), self.controls.space)
        self._next_seed: int | None = None
        self.set_options()

    def _space(self) -> Space[Any]:
        whole = self.observer.space
        return Box(whole.low.flat[0], whole.high.flat[0], self.observe().shape[1:], np.float32)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the maps from the next `reset` on. The games share one stream of them."""
        self._next_seed, *_ = seeds = super().seed(seed)
        return seeds

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """Give the next `reset` a `map` or a `history`: one dict for all games, or one for each."""
        each = [options] * self.num_envs if isinstance(options, dict) else options or []
        self._next_options = deepcopy(each)

    def observe(self) -> Any:
        """A new array each time, since SB3 stores an observation only after the next step."""
        return self.controls.view(self.observer.observe())

    def reset(self) -> Any:
        """Start every game: on the next map, or with the `map` or `history` from `set_options`."""
        source = self.engine.map_source
        if self._next_seed is not None:
            source.seed(self._next_seed)
        source.line_up()
        self._restart(np.arange(self.num_envs))
        source.last_games_first()
        for game, options in enumerate(self._next_options):
            if options:
                self._restart(np.array([game]), options)
        self._next_seed, self._next_options = None, []
        return self.observe()

    def _restart(self, games: Integers, options: dict[str, Any] | None = None) -> None:
        self.engine.reset_with(games, options)
        self.returns[games] = 0

    def step_async(self, actions: NDArray[Any]) -> None:
        self._cells = self.controls.cells(np.asarray(actions))

    def step_wait(self) -> VecEnvStepReturn:
        engine = self.engine
        _, terms = self._paymaster.fire_by_term(self._cells)
        self.returns = self.returns + terms if self.returns.shape == terms.shape else terms.copy()
        dones = engine.status.astype(np.bool_)
        results = engine.histories.last_result.tolist()
        infos: list[dict[str, Any]] = [{"result": result} for result in results]
        if len(finished := np.flatnonzero(dones)):
            for game, shown in zip(
                finished.tolist(), self._last_observations(finished), strict=True
            ):
                infos[game] |= self._summary(game) | {"terminal_observation": shown}
            self._restart(finished)
        return self.observe(), terms.sum(axis=1).astype(np.float32), dones, infos

    def _last_observations(self, finished: Integers) -> Sequence[Any]:
        return self.observe()[finished]

    def _summary(self, game: int) -> dict[str, Any]:
        terms = dict(zip(self._paymaster.names, self.returns[game].tolist(), strict=True))
        return {
            "TimeLimit.truncated": bool(self.engine.status[game] == STOPPED),
            "episode": {"r": sum(terms.values()), "l": int(self.engine.turns[game])},
            "terms": terms,
        }

    def action_masks(self) -> NDArray[np.bool_]:
        """True for each [game, action] that fires at a fresh cell."""
        return self.controls.masks()

    # What SB3 asks about single envs is answered by this one object, which plays all the games.

    def _games(self, indices: VecEnvIndices) -> list[int]:
        if indices is None:
            return list(range(self.num_envs))
        return [indices] if isinstance(indices, int) else list(indices)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(self._games(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(self._games(indices))

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "reset":
            return self._reset_some(self._games(indices), *args, **kwargs)
        answers: Sequence[Any] = getattr(self, method_name)(*args, **kwargs)
        return [answers[game] for game in self._games(indices)]

    def _reset_some(
        self, indices: list[int], seed: int | None = None, options: dict[str, Any] | None = None
    ) -> list[tuple[Planes, dict[str, Any]]]:
        """As each of these single envs would answer `reset`."""
        games = np.arange(self.num_envs)[indices]
        if seed is not None:
            for game in games.tolist():
                self.engine.map_source.seed(seed, game=game)
        self._restart(games, options)
        return [(planes, {}) for planes in self.observe()[games]]

    def close(self) -> None:
        """There is nothing to release."""
