"""The games that agents train in. They show named fields, of which a network reads `planes` alone.

`planes` and `mask` are what a player sees. Every other field is a label, for a loss.
"""

from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from battleship.agents.config import TrainConfig
from battleship.agents.parts import Parts
from battleship.envs.controls import CONTROLS
from battleship.envs.engine import STOPPED, Engine
from battleship.envs.observations import Observer
from battleship.envs.rewards import TERMS, EpisodeReturns, Reward
from battleship.envs.sb3 import BatchedVecEnv
from battleship.game.dealing import WATER

Fields = dict[str, NDArray[Any]]


def _space_of(fields: Fields) -> spaces.Dict:
    limits = {"b": (0, 1), "i": (-1, 1), "f": (-np.inf, np.inf)}
    return spaces.Dict(
        {
            name: spaces.Box(*limits[field.dtype.kind], field.shape[1:], field.dtype)
            for name, field in fields.items()
        }
    )


class TrainingEnv(BatchedVecEnv):
    """A finished game restarts in the same step, and its info holds its `turns` and its `map`.

    Rewards are scaled so that the largest per-shot weight is 1; the logged returns are not.
    """

    def __init__(self, engine: Engine, config: TrainConfig, parts: Parts, ships: bool) -> None:
        """`ships` adds that label: 1 on a hidden ship, 0 on water and -1 where fired."""
        self.engine, self.controls = engine, CONTROLS[config.actions](engine.histories)
        self.returns = EpisodeReturns(parts["reward"], engine.histories)
        self.recent: deque[dict[str, float]] = deque(maxlen=500)  # finished games
        self._observer = Observer(parts["obs"], engine.histories)
        self._masked, self._labelled, self.scale = config.mask, ships, 1.0
        if isinstance(paid := parts["reward"].target, Reward):
            self.scale = max(abs(getattr(paid, term)) for term in TERMS[:-1]) or 1.0
        super().__init__(len(engine), _space_of(self.observe()), self.controls.space)

    @property
    def base(self) -> "TrainingEnv":
        """The env under all the wrappers."""
        return self

    @property
    def wrappers(self) -> list["TrainingWrapper"]:
        """The wrappers around the base env, innermost first."""
        return []

    def observe(self) -> Fields:
        """New arrays, for every game."""
        engine, view = self.engine, self.controls.view
        fields = {"planes": view(self._observer.observe()), "mask": self.action_masks()}
        if self._labelled:
            ships = np.where(engine.unfired(), engine.ships != WATER, np.int8(-1))
            board = ships.reshape(-1, 1, engine.rules.height, engine.rules.width)
            fields["ships"] = view(board).reshape(len(ships), -1)
        return fields

    def action_masks(self) -> NDArray[np.bool_]:
        """True for each [game, action] that the agent may take."""
        return self.controls.masks() | (not self._masked)

    def take_games(self, other: "TrainingEnv") -> None:
        """Go on with another env's games, which have the same rules."""
        for name, array in self.engine.state.items():
            array[:] = other.engine.state[name]
        self.returns.sums, self.recent = other.returns.sums, other.recent

    def reset(self) -> Fields:
        self.engine.reset(np.arange(self.num_envs))
        return self.observe()

    def step_async(self, actions: NDArray[Any]) -> None:
        self.cells = self.controls.cells(np.asarray(actions))

    def step_wait(self) -> VecEnvStepReturn:
        engine, shots = self.engine, (np.arange(self.num_envs), self.cells)
        rewards = self.returns.pay(engine.fire(self.cells)) / self.scale
        self.answers = engine.histories.results[shots], engine.histories.names[shots]
        dones = engine.status.astype(np.bool_)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        # A won game's last observation is never learned from, so it is not drawn.
        if len(stopped := np.flatnonzero(engine.status == STOPPED)):
            last = self.observe()
            for game in stopped:
                seen = {name: field[game] for name, field in last.items()}
                infos[game] = {"terminal_observation": seen, "TimeLimit.truncated": True}
        finished = np.flatnonzero(dones)
        for game, terms in zip(finished, self.returns.close(finished), strict=True):
            infos[game] |= {"turns": int(engine.turns[game]), "map": engine.ships[game].copy()}
            totals = {"train/turns": infos[game]["turns"], "train/return": sum(terms.values())}
            self.recent.append(totals | {f"reward/{term}": paid for term, paid in terms.items()})
        if len(finished):
            engine.reset(finished)
        return self.observe(), rewards.astype(np.float32), dones, infos


class TrainingWrapper(VecEnvWrapper):
    """An SB3 wrapper that can also learn between updates, log, and be saved with the run."""

    venv: "AnyEnv"

    def __init__(self, venv: "AnyEnv") -> None:
        self.base: TrainingEnv = venv.base
        self.wrappers: list[TrainingWrapper] = [*venv.wrappers, self]
        super().__init__(venv, _space_of(self.observation(venv.observe())))

    def observation(self, fields: Fields) -> Fields:
        """Override this to change what the games show now."""
        return fields

    def observe(self) -> Fields:
        """New arrays, for every game."""
        return self.observation(self.venv.observe())

    def reset(self) -> Fields:
        return self.observation(self.venv.reset())

    def step_wait(self) -> VecEnvStepReturn:
        fields: Any
        fields, rewards, dones, infos = self.venv.step_wait()
        return self.observation(fields), rewards, dones, infos

    def after_update(self, share_done: float) -> bool:
        """Learn from the last rollout. True says that the games look different now."""
        return False

    def scalars(self) -> dict[str, float]:
        """Numbers for the log, by tag."""
        return {}

    def write_files(self, folder: Path) -> None:
        """Put into the run's folder whatever belongs beside its checkpoints."""

    def state(self) -> Fields:
        """What a resume needs, beyond the engine's own arrays."""
        return {}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        """Go on from a `state`."""

    def continue_from(self, earlier: "AnyEnv") -> None:
        """Begin a later phase, after the env of the phase before."""


AnyEnv = TrainingEnv | TrainingWrapper
