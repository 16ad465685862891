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
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from battleship.agents.parts import Parts
from battleship.envs.controls import Controls
from battleship.envs.engine import STOPPED, Engine
from battleship.envs.observations import Observer
from battleship.envs.rewards import TERMS, Floats, Ledger, Reward
from battleship.envs.sb3 import BatchedVecEnv
from battleship.game.dealing import WATER

Fields = dict[str, NDArray[Any]]


class Practice:
    """The plain games, and all that a `Wrapper` can change about them.

    Rewards are scaled so that the largest per-shot weight is 1; the logged returns are not.
    """

    def __init__(self, engine: Engine, parts: Parts) -> None:
        self.engine, self.controls = engine, Controls(engine.histories)
        self.ledger = Ledger(parts["reward"], engine.histories)
        self._observer, self.scale = Observer(parts["obs"], engine.histories), 1.0
        if isinstance(paid := parts["reward"].target, Reward):
            self.scale = max(abs(getattr(paid, term)) for term in TERMS[:-1]) or 1.0

    def observe(self) -> Fields:
        """New arrays. The label `ships` is 1 on a hidden ship, 0 on water and -1 where fired."""
        unfired = self.engine.unfired()
        ships = np.where(unfired, self.engine.ships != WATER, np.int8(-1))
        return {"planes": self._observer.observe(), "mask": unfired, "ships": ships}

    def fire(self, actions: NDArray[np.int64]) -> Floats:
        """Take a turn in each game, and return the rewards."""
        return self.ledger.pay(self.engine.fire(actions)) / self.scale

    def restart(self, games: NDArray[np.int64]) -> None:
        """Give these games new maps."""
        self.engine.reset(games)

    def between_updates(self, share_done: float) -> bool:
        """Do any chore of training. True says that the games look different now."""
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

    def inherit(self, state: Mapping[str, NDArray[Any]]) -> None:
        """Take over what lasts from the `state` of a curriculum's earlier stage."""


class Wrapper(Practice):
    """Passes everything on to `inner`. A subclass changes what its experiment needs."""

    def __init__(self, inner: Practice) -> None:
        self.inner, self.engine, self.controls = inner, inner.engine, inner.controls
        self.ledger, self.scale = inner.ledger, inner.scale

    def observe(self) -> Fields:
        return self.inner.observe()

    def fire(self, actions: NDArray[np.int64]) -> Floats:
        return self.inner.fire(actions)

    def restart(self, games: NDArray[np.int64]) -> None:
        self.inner.restart(games)

    def between_updates(self, share_done: float) -> bool:
        return self.inner.between_updates(share_done)

    def scalars(self) -> dict[str, float]:
        return self.inner.scalars()

    def write_files(self, folder: Path) -> None:
        self.inner.write_files(folder)

    def state(self) -> Fields:
        return self.inner.state()

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self.inner.restore(state)

    def inherit(self, state: Mapping[str, NDArray[Any]]) -> None:
        self.inner.inherit(state)


def _space(field: NDArray[Any]) -> spaces.Box:
    low, high = {"b": (0, 1), "i": (-1, 1)}.get(field.dtype.kind, (-np.inf, np.inf))
    return spaces.Box(low, high, field.shape[1:], field.dtype)


class TrainingEnv(BatchedVecEnv):
    """A `Practice` as Stable-Baselines3 wants it. A finished game restarts in the same step."""

    def __init__(self, practice: Practice) -> None:
        self.practice, self.engine = practice, practice.engine
        self.recent: deque[dict[str, float]] = deque(maxlen=500)  # finished games
        fields = spaces.Dict({name: _space(field) for name, field in self.observe().items()})
        super().__init__(len(self.engine), fields, practice.controls.space)

    def observe(self) -> Fields:
        """The fields of every game."""
        self._fields = self.practice.observe()
        return self._fields

    def reset(self) -> Fields:
        self.practice.restart(np.arange(self.num_envs))
        return self.observe()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = np.asarray(actions)

    def step_wait(self) -> VecEnvStepReturn:
        engine, practice = self.engine, self.practice
        rewards = practice.fire(self._actions)
        dones = engine.status.astype(np.bool_)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        # A won game's last observation is never learned from, so it is not drawn.
        if len(stopped := np.flatnonzero(engine.status == STOPPED)):
            last = practice.observe()
            for game in stopped:
                seen = {name: field[game] for name, field in last.items()}
                infos[game] = {"terminal_observation": seen, "TimeLimit.truncated": True}
        finished = np.flatnonzero(dones)
        for game, terms in zip(finished, practice.ledger.close(finished), strict=True):
            totals = {"train/turns": int(engine.turns[game]), "train/return": sum(terms.values())}
            self.recent.append(totals | {f"reward/{term}": paid for term, paid in terms.items()})
        if len(finished):
            practice.restart(finished)
        return self.observe(), rewards.astype(np.float32), dones, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """True for each [game, action] that the agent may take."""
        return self._fields["mask"]
