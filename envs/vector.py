"""The native Gymnasium vector env."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from battleship.envs.engine import Engine
from battleship.envs.env import METADATA, checked_render_mode
from battleship.envs.events import CAPPED, WON, Flags
from battleship.envs.map_source import MapsLike
from battleship.envs.observations import Observer, ObsLike
from battleship.envs.planes import Planes
from battleship.envs.rewards import Paymaster, RewardLike
from battleship.game.placers import PlacerLike
from battleship.game.rules import CONTEST, RulesLike, as_rules
from battleship.support.errors import BattleshipError, unknown


class MaskTypeError(BattleshipError, TypeError):
    """Gymnasium's own vector envs raise a TypeError for a `reset_mask` that is not boolean."""


class BattleshipVectorEnv(VectorEnv[Any, Any, Any]):
    """Many games of `BattleshipEnv` in one call. By default a game restarts on its next step."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesLike = CONTEST,
        obs: ObsLike = "raw",
        reward: RewardLike = "hits",
        maps: MapsLike = None,
        render_mode: str | None = None,
        reveal: bool = False,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        placer: PlacerLike = None,
    ) -> None:
        self.num_envs, self.rules, self.reveal = num_envs, as_rules(rules), reveal
        self.render_mode = checked_render_mode(render_mode)
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = [mode.value for mode in AutoresetMode]
            raise unknown("autoreset_mode", autoreset_mode, modes) from None
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self._engine = Engine(num_envs, self.rules, maps, max_episode_steps, placer)
        self._observer = Observer(obs, self._engine.histories)
        self._paymaster = Paymaster(reward, self._engine)
        self._seeded_by: np.random.Generator | None = None  # what the maps' seed came from
        self.single_observation_space = self._observer.space
        self.single_action_space = Discrete(self.rules.cells)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Planes, dict[str, Any]]:
        """Start all games, or those that `options["reset_mask"]` marks.

        With a list of seeds, each game gets the random maps of a single env with its seed.
        `options["map"]` holds a board for all the games that start, or one for each.
        With `options["history"]`, a list of shots, they start after those, each on a map of its own
        from the posterior. A game that restarts by itself starts from an empty board again.
        """
        options = dict(options or {})
        marked = self._marked(options.pop("reset_mask", np.ones(self.num_envs, dtype=np.bool_)))
        seeds = list(seed) if isinstance(seed, Sequence | np.ndarray) else None
        if seeds is not None and len(seeds) != self.num_envs:
            raise BattleshipError(f"Expected {self.num_envs} seeds, not {len(seeds)}.")
        super().reset(seed=seed if seeds is None else None)  # type: ignore[arg-type]
        if self.np_random is not self._seeded_by:
            self._seeded_by = self.np_random
            self._engine.map_source.seed(self._seeded_by.integers(2**63))
        for game, own in enumerate(seeds or ()):
            if own is not None and marked[game]:
                self._engine.map_source.seed(
                    seeding.np_random(int(own))[0].integers(2**63), game=game
                )
        if marked.all():
            self._engine.map_source.line_up()
        self._engine.reset_with(np.flatnonzero(marked), options)
        return self._observer.observe(), self._info()

    def _marked(self, mask: Any) -> Flags:
        marked = np.asarray(mask)
        if marked.dtype != np.bool_:
            raise MaskTypeError(f"reset_mask must have dtype bool, not {marked.dtype}.")
        if marked.shape != (self.num_envs,):
            raise BattleshipError(f"reset_mask needs {self.num_envs} entries, not {marked.shape}.")
        return marked

    def step(self, actions: Any) -> tuple[Planes, Any, Any, Any, dict[str, Any]]:
        """Fire at one cell in each game."""
        engine, mode = self._engine, self.autoreset_mode
        waiting = np.flatnonzero(engine.status)
        if self._seeded_by is None or (len(waiting) and mode == AutoresetMode.DISABLED):
            raise gymnasium.error.ResetNeeded("Some games are not in progress. Call reset() first.")
        events, rewards = self._paymaster.fire(np.asarray(actions))
        final = {}
        if mode == AutoresetMode.SAME_STEP and engine.status.any():
            waiting, final = np.flatnonzero(engine.status), self._final(engine.status != 0)
        if len(waiting):
            engine.reset(waiting)
        won, capped = events & WON != 0, events & CAPPED != 0
        return self._observer.observe(), rewards, won, capped, self._info() | final

    def _final(self, over: Flags) -> dict[str, Any]:
        planes, last = self._observer.observe(), np.full(self.num_envs, None, dtype=object)
        for game in np.flatnonzero(over):
            last[game] = planes[game]
        info = {key: (value.T * over).T for key, value in self._info().items()}
        return {"final_obs": last, "_final_obs": over, "final_info": info, "_final_info": over}

    def _info(self) -> dict[str, Any]:
        present = np.ones(self.num_envs, dtype=np.bool_)
        info: dict[str, Any] = {"action_mask": self.action_masks().view(np.int8)}
        info |= {"result": self._engine.histories.last_result, "_result": present}
        if self.rules.sinks == "hits":
            histories = self._engine.histories
            ships = histories.names[np.arange(self.num_envs), histories.last_cell]
            info |= {"ship": ships.astype(np.int64), "_ship": present}
        return info | {"_action_mask": present}

    def action_masks(self) -> NDArray[np.bool_]:
        """True for each [game, cell] not yet fired at."""
        return self._engine.unfired()

    def render(self) -> tuple[Any, ...] | None:
        """One frame for each game."""
        if self.render_mode is None:
            return None
        games = range(self.num_envs)
        return tuple(self._engine.render(game, self.render_mode, self.reveal) for game in games)
