"""DQN's replay buffer. SB3's own has either named fields or n-step returns, and not both."""

from typing import Any

import numpy as np
from stable_baselines3.common.buffers import DictReplayBuffer
from stable_baselines3.common.type_aliases import DictReplayBufferSamples


class NStepBuffer(DictReplayBuffer):
    """A return sums up to `n_steps` rewards, and stops at a game's end or at the newest step."""

    def __init__(self, *args: Any, n_steps: int, gamma: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.n_steps, self.gamma = n_steps, gamma

    def sample(self, batch_size: int, env: Any = None) -> DictReplayBufferSamples:  # type: ignore[override]
        starts = np.random.randint(self.size(), size=batch_size)  # noqa: NPY002 - as SB3 does
        envs = np.random.randint(self.n_envs, size=batch_size)  # noqa: NPY002
        rows = (starts[:, None] + np.arange(self.n_steps)) % self.buffer_size
        stops = (self.dones[rows, envs[:, None]] > 0) | (rows == (self.pos - 1) % self.buffer_size)
        stops[:, -1] = True
        lengths = stops.argmax(axis=1) + 1
        weights = self.gamma ** np.arange(self.n_steps) * (
            np.arange(self.n_steps) < lengths[:, None]
        )
        returns = (self.rewards[rows, envs[:, None]] * weights).sum(axis=1)
        last = rows[np.arange(len(rows)), lengths - 1]

        def column(values: np.ndarray) -> Any:
            return self.to_torch(values.astype(np.float32)[:, None])

        return DictReplayBufferSamples(
            {key: self.to_torch(field[starts, envs]) for key, field in self.observations.items()},
            self.to_torch(self.actions[starts, envs]),
            {
                key: self.to_torch(field[last, envs])
                for key, field in self.next_observations.items()
            },
            column(self.dones[last, envs]),
            column(returns),
            column(self.gamma**lengths),
        )
