"""The games that agents train in. They show named fields, of which a network reads `planes` alone.

`planes` and `mask` are what a player sees. Every other field is a label, for a loss.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from battleship.envs.engine import STOPPED
from battleship.envs.events import Integers
from battleship.envs.rewards import TERMS, Reward
from battleship.envs.sb3 import BattleshipVecEnv
from battleship.game.dealing import WATER
from battleship.support.parts import Part

Fields = dict[str, NDArray[Any]]


def _space_of(fields: Fields) -> spaces.Dict:
    limits = {"b": (0, 1), "i": (-1, 1), "f": (-np.inf, np.inf)}
    return spaces.Dict(
        {
            name: spaces.Box(*limits[field.dtype.kind], field.shape[1:], field.dtype)
            for name, field in fields.items()
        }
    )


class TrainingEnv(BattleshipVecEnv):
    """The public env, with fields for its observation. A finished game's info holds its `map`.

    The built-in reward is scaled so that its largest weight for one shot is 1. The logged returns
    are not.
    """

    def __init__(self, games: int, reward: Part, mask: bool, ships: bool, **options: Any) -> None:
        """`ships` adds that label: 1 on a hidden ship, 0 on water and -1 where fired."""
        self._masked, self._labelled, self._scale = mask, ships, 1.0
        if isinstance(paid := reward.target, Reward):
            self._scale = max(abs(getattr(paid, term)) for term in TERMS if term != "win") or 1.0
        self.recent: deque[dict[str, float]] = deque(maxlen=500)  # finished games
        super().__init__(games, reward=reward, **options)

    def _space(self) -> spaces.Dict:
        return _space_of(self.observe())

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
        fields = {"planes": super().observe(), "mask": self.action_masks()}
        if self._labelled:
            ships = np.where(engine.unfired(), engine.ships != WATER, np.int8(-1))
            board = ships.reshape(-1, 1, engine.rules.height, engine.rules.width)
            fields["ships"] = view(board).reshape(len(ships), -1)
        return fields

    def action_masks(self) -> NDArray[np.bool_]:
        """True for each [game, action] that the agent may take."""
        return self.controls.masks() | (not self._masked)

    def _last_observations(self, finished: Integers) -> Sequence[Any]:
        # A won game's last observation is never learned from, so it is drawn only beside others.
        if not (self.engine.status == STOPPED).any():
            return [None] * len(finished)
        fields = self.observe()
        return [{name: field[game] for name, field in fields.items()} for game in finished]

    def _summary(self, game: int) -> dict[str, Any]:
        summary = super()._summary(game)
        totals = {"train/turns": summary["episode"]["l"], "train/return": summary["episode"]["r"]}
        self.recent.append(totals | {f"reward/{k}": paid for k, paid in summary["terms"].items()})
        return summary | {"map": self.engine.ships[game].copy()}

    def step_wait(self) -> VecEnvStepReturn:
        fields, rewards, dones, infos = super().step_wait()
        return fields, rewards / np.float32(self._scale), dones, infos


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
        """Begin a curriculum's later stage, after the env of the stage before."""


AnyEnv = TrainingEnv | TrainingWrapper
