"""sb3-contrib's MaskablePPO on our network, with room for more losses."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, count, islice
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import explained_variance
from torch import Tensor
from torch.nn import functional

from battleship.agents.methods.base import Batch, Method, Setup
from battleship.agents.methods.optimiser import Losses
from battleship.agents.methods.policy import Choices, Policy
from battleship.agents.methods.sequences import (
    CarriedState,
    MemoryPolicy,
    sequence_minibatches,
    unroll,
)
from battleship.agents.networks.network import Outputs


class PPO(Method, MaskablePPO):
    """SB3 collects the rollouts and their advantages; the update is ours, for `extra_losses`."""

    method = "ppo"  # the file in configs/agent that holds a subclass's settings
    policy: Policy

    def __init__(self, setup: Setup) -> None:
        shared, config = self._model_keywords(setup), setup.config
        network, self.carried = self.optimiser.network, None
        if network.has_memory:
            self.carried = shared["env"] = CarriedState(setup.env, network)
        policy = MemoryPolicy if self.carried else Policy
        super().__init__(policy, n_steps=config.rollout, gae_lambda=config.gae_lambda, **shared)
        if self.carried and isinstance(self.policy, MemoryPolicy):
            self.policy.carried = self.carried

    def collect_rollouts(self, *args: Any, **kwargs: Any) -> bool:
        if self.carried:
            self._first_state = self.carried.state.clone()
        return super().collect_rollouts(*args, **kwargs)

    def _one_pass(self) -> Iterator[tuple[Any, Callable[[Tensor], Outputs]]]:
        """Each minibatch's samples, with what turns their planes into outputs."""
        network, buffer, size = self.policy.network, self.rollout_buffer, self.config.minibatch
        if not self.carried:
            yield from ((samples, network) for samples in buffer.get(size))
            return
        for samples, envs in sequence_minibatches(buffer, size):
            state, starts = self._first_state[envs], buffer.episode_starts.T[envs] > 0
            yield samples, partial(unroll, network, state=state, starts=starts)

    def _minibatches(self) -> Iterator[tuple[Any, Callable[[Tensor], Outputs]]]:
        """`epochs` passes over the rollout in random order. A pass may be a partial one."""
        config = self.config
        passes = (self._one_pass() for _ in count())
        size = max(config.minibatch, config.rollout if self.carried else 0)
        wanted = math.ceil(config.epochs * config.envs * config.rollout / size)
        # One sample has no spread to normalise its advantage by.
        usable = (pair for pair in chain.from_iterable(passes) if len(pair[0].actions) > 1)
        return islice(usable, wanted)

    def train(self) -> None:
        network, buffer = self.policy.network.train(), self.rollout_buffer
        own_critic = getattr(self.config, "critic", "network") == "network"
        if not own_critic:
            self._sum_errors()
        for samples, forward in self._minibatches():
            batch = self._batch(samples)
            outputs = forward(batch.planes)
            losses = self.policy_losses(outputs, batch, samples)
            if own_critic:
                error = functional.mse_loss(outputs.value, samples.returns)
                losses["value"] = (self.config.value_weight, error)
            middle = self.num_timesteps - self.n_envs * self.n_steps // 2
            self._gradient_step(middle, losses, outputs, batch)
        network.eval()
        if own_critic:
            explained = explained_variance(buffer.values.flatten(), buffer.returns.flatten())
            self.optimiser.note("train/explained_variance", explained)

    def _sum_errors(self) -> None:
        """The rewards are a critic's TD errors already: sum them, with no value and no discount."""
        buffer = self.rollout_buffer
        buffer.values[:], buffer.gamma = 0, 1.0
        buffer.compute_returns_and_advantage(torch.zeros(self.n_envs), np.zeros(self.n_envs))

    def policy_losses(self, outputs: Outputs, batch: Batch, samples: Any) -> Losses:
        """PPO's clipped objective and its entropy bonus. `samples` are SB3's own."""
        clip, advantages = self.config.clip, samples.advantages
        choices = Choices(outputs.scores, batch.mask, self.policy.network.choices)
        change = choices.log_prob(batch.actions) - samples.old_log_prob
        ratio = change.exp()
        advantage = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        gain = torch.min(advantage * ratio, advantage * ratio.clamp(1 - clip, 1 + clip))
        with torch.no_grad():
            self.optimiser.note("train/approx_kl", (ratio - 1 - change).mean().item())
            clipped = (ratio - 1).abs() > clip
            self.optimiser.note("train/clip_fraction", clipped.float().mean().item())
        entropy = choices.entropy().mean()
        return {"policy": (1.0, -gain.mean()), "entropy": (-self.config.entropy, entropy)}
