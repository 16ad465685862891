"""SB3's MaskablePPO on our network, with the occupancy loss added."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor
from torch.nn import functional

from battleship.agents.config import OnPolicy, PPOConfig
from battleship.agents.network import MASKED, Network, Outputs, occupancy_loss
from battleship.agents.optimiser import Optimiser, require_finite


class Choices:
    """Independent categorical choices: one, or x and y.

    It stands in for SB3's distribution, which normalises its logits three times a call.
    """

    def __init__(self, logits: Sequence[Tensor]) -> None:
        self._logs = [part.log_softmax(1) for part in logits]

    def get_actions(self, deterministic: bool = False) -> Tensor:
        chosen = []
        for logs in self._logs:
            if not deterministic:  # the Gumbel-max trick; the noise is finite, so masks hold
                logs = logs - (-torch.rand_like(logs).clamp_(min=1e-20).log_()).log_()
            chosen.append(logs.argmax(1))
        return torch.stack(chosen, 1).squeeze(1)

    def log_prob(self, actions: Tensor) -> Tensor:
        columns = actions.long().reshape(len(actions), -1).split(1, 1)
        parts = [logs.gather(1, column) for logs, column in zip(self._logs, columns, strict=True)]
        return torch.cat(parts, 1).sum(1)

    def entropy(self) -> Tensor:
        logs = torch.cat(self._logs, 1).clamp(min=-30)  # exp is slow where it underflows
        return -(logs.exp() * logs).sum(1)


class Policy(MaskableActorCriticPolicy):
    """SB3's policy interface on a `Network`. A masked agent is masked even if no mask is given."""

    def __init__(self, seen: Any, actions: Any, rate: Any, network: Network) -> None:
        super().__init__(seen, actions, rate, net_arch=[], ortho_init=False)
        del self.action_net, self.value_net
        self.network = network

    def distribution(self, outputs: Outputs, obs: Tensor, masks: Any = None) -> Choices:
        """The distribution over actions that these outputs stand for."""
        scores, blueprint = outputs.scores, self.network.blueprint
        require_finite(scores.sum())
        if blueprint.mask:
            allowed = self.network.unfired(obs) if masks is None else torch.as_tensor(masks)
            scores = torch.where(allowed.to(scores.device, torch.bool), scores, MASKED)
        return Choices(
            scores.tensor_split([blueprint.rules.width] * (blueprint.actions == "xy"), 1)
        )

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        outputs = self.network(obs)
        distribution = self.distribution(outputs, obs, action_masks)
        actions = distribution.get_actions(deterministic=deterministic)
        return actions, outputs.value[:, None], distribution.log_prob(actions)

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        return self.distribution(self.network(obs), obs, action_masks)

    def predict_values(self, obs: Any) -> Tensor:
        return self.network(obs).value[:, None]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        outputs = self.network(obs)
        distribution = self.distribution(outputs, obs, action_masks)
        return outputs.value[:, None], distribution.log_prob(actions), distribution.entropy()


class PPO(MaskablePPO):
    """SB3 collects the rollouts and their advantages; the update is ours, for its extra loss."""

    policy: Policy

    def __init__(self, env: VecEnv, optimiser: Optimiser, config: OnPolicy) -> None:
        self.optimiser, self.config = optimiser, config
        super().__init__(
            Policy,
            env,
            n_steps=config.rollout,
            batch_size=config.minibatch,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            policy_kwargs={"network": optimiser.network},
            device=optimiser.network.device,
        )

    def _minibatches(self) -> Iterator[Any]:
        """`epochs` passes over the rollout in random order. A pass may be a partial one."""
        config = self.config
        passes = (self.rollout_buffer.get(config.minibatch) for _ in count())
        wanted = math.ceil(config.epochs * config.envs * config.rollout / config.minibatch)
        # One sample has no spread to normalise its advantage by.
        usable = (batch for batch in chain.from_iterable(passes) if len(batch.actions) > 1)
        return islice(usable, wanted)

    def train(self) -> None:
        config = self.config
        for batch in self._minibatches():
            outputs = self.policy.network(batch.observations)
            losses = self.policy_losses(outputs, batch)
            losses["value"] = (
                config.value_weight,
                functional.mse_loss(outputs.value, batch.returns),
            )
            if config.occupancy_weight:
                error = occupancy_loss(outputs, batch.observations)
                losses["occupancy"] = (config.occupancy_weight, error)
            self.optimiser.step(self.num_timesteps - self.n_envs * self.n_steps // 2, losses)

    def policy_losses(
        self, outputs: Outputs, batch: MaskableRolloutBufferSamples
    ) -> dict[str, tuple[float, Tensor]]:
        """PPO's clipped objective and its entropy bonus, as (weight, loss) by name."""
        assert isinstance(self.config, PPOConfig)
        clip = self.config.clip
        distribution = self.policy.distribution(outputs, batch.observations, batch.action_masks)
        chosen = distribution.log_prob(batch.actions)
        ratio = torch.exp(chosen - batch.old_log_prob)
        advantage = (batch.advantages - batch.advantages.mean()) / (batch.advantages.std() + 1e-8)
        gain = torch.min(advantage * ratio, advantage * ratio.clamp(1 - clip, 1 + clip))
        entropy = distribution.entropy()
        return {"policy": (1.0, -gain.mean()), "entropy": (-self.config.entropy, entropy.mean())}
