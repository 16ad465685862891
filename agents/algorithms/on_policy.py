"""Learning from fresh rollouts, on sb3-contrib's MaskablePPO. A subclass gives the loss."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, islice
from typing import Any, ClassVar, Self

from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor
from torch.nn import functional

from battleship.agents.algorithms.base import Algorithm, Batch, Settings, Setup
from battleship.agents.algorithms.optimiser import Losses
from battleship.agents.algorithms.policy import BoardPolicy
from battleship.agents.algorithms.sequences import (
    MemoryPolicy,
    StateKeeper,
    sequence_minibatches,
    unroll,
)
from battleship.agents.config import Ratio, Share, Size, Weight
from battleship.agents.networks.network import Outputs
from battleship.support.errors import BattleshipError


@dataclass(frozen=True, kw_only=True)
class OnPolicySettings(Settings):
    rollout: Size
    epochs: Ratio
    gae_lambda: Share
    value_weight: Weight

    def __post_init__(self) -> None:
        if self.envs * self.rollout < 2:
            raise BattleshipError("agent.envs times agent.rollout must be 2 or more.")

    @property
    def steps_kept(self) -> tuple[int, str]:
        return self.envs * self.rollout, "agent.envs times agent.rollout"

    @property
    def largest_minibatch(self) -> int:
        return min(self.minibatch, self.envs * self.rollout)

    def for_a_dry_run(self, games: int) -> Self:
        return replace(super().for_a_dry_run(games), rollout=2, epochs=1)

    def idle_keys(self) -> dict[str, str]:
        idle = super().idle_keys()
        if not self.gamma:
            idle["gae_lambda"] = "agent.gamma above 0"
        return idle


class OnPolicy(Algorithm, MaskablePPO):
    """SB3 collects the rollouts and their advantages. The update is ours, with room for losses."""

    Settings: ClassVar[type[OnPolicySettings]] = OnPolicySettings
    policy: BoardPolicy
    batch_size: int

    def __init__(self, setup: Setup) -> None:
        shared, config = self.model_keywords(setup), setup.config
        super().__init__(
            MemoryPolicy if self.optimiser.network.has_memory else BoardPolicy,
            n_steps=config.rollout,
            n_epochs=config.epochs,
            gae_lambda=config.gae_lambda,
            vf_coef=config.value_weight,
            **shared,
        )

    def policy_losses(self, outputs: Outputs, batch: Batch, samples: Any) -> Losses:
        """The policy's losses, as `{name: (weight, loss)}`. `samples` are SB3's own."""
        raise NotImplementedError

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: Any,
        rollout_buffer: Any,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        if isinstance(self.policy, MemoryPolicy):
            self.policy.restart(self.games_starting())
            self.policy.first_state = self.policy.state.clone()
            env = StateKeeper(env, self.policy, self.gamma)
        masked = use_masking and self.optimiser.network.spec.mask
        return super().collect_rollouts(env, callback, rollout_buffer, n_rollout_steps, masked)

    def _one_pass(self) -> Iterator[tuple[Any, Callable[[Tensor], Outputs]]]:
        """Each minibatch's samples, with what turns their planes into outputs."""
        network, buffer = self.optimiser.network, self.rollout_buffer
        if not isinstance(self.policy, MemoryPolicy):
            yield from ((samples, network) for samples in buffer.get(self.batch_size))
            return
        for samples, envs in sequence_minibatches(buffer, self.batch_size):
            state, starts = self.policy.first_state[envs], buffer.episode_starts.T[envs] > 0
            yield samples, partial(unroll, network, state=state, starts=starts)

    def _minibatches(self) -> Iterator[tuple[Any, Callable[[Tensor], Outputs]]]:
        """`n_epochs` passes over the rollout in random order. A pass may be a partial one."""
        size = self.batch_size
        if self.optimiser.network.has_memory:  # an env's steps are never split
            size = max(size, self.n_steps)
        wanted = math.ceil(self.n_epochs * self.n_envs * self.n_steps / size)
        minibatches = chain.from_iterable(self._one_pass() for _ in count())
        # One sample has no spread to normalise its advantage by.
        return islice((pair for pair in minibatches if len(pair[0].actions) > 1), wanted)

    def train(self) -> None:
        network, buffer = self.optimiser.network.train(), self.rollout_buffer
        # The rate is that of the rollout's middle, less any steps beyond the schedule's end.
        first = self.num_timesteps - self.n_envs * self.n_steps
        middle = (first + min(self.num_timesteps, self.optimiser.steps) + 1) // 2
        for samples, forward in self._minibatches():
            batch = self.batch_of(samples, samples.returns, samples.advantages)
            outputs = forward(batch.planes)
            losses = self.policy_losses(outputs, batch, samples)
            losses["value"] = (self.vf_coef, functional.mse_loss(outputs.value, batch.returns))
            self.gradient_step(middle, losses, outputs, batch)
        network.eval()
        explained = explained_variance(buffer.values.flatten(), buffer.returns.flatten())
        self.optimiser.note("train/explained_variance", explained)
