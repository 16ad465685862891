"""SB3's MaskablePPO on our network, with the occupancy loss added."""

from typing import Any

import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor
from torch.nn import functional

from battleship.agents.config import OnPolicy, PPOConfig
from battleship.agents.network import Network, Outputs, occupancy_loss
from battleship.agents.optimiser import Optimiser, require_finite


class Policy(MaskableActorCriticPolicy):
    """SB3's policy interface on a `Network`. A masked agent is masked even if no mask is given."""

    def __init__(self, *args: Any, network: Network) -> None:
        super().__init__(*args, net_arch=[], ortho_init=False)
        del self.action_net, self.value_net
        self.network = network

    def distribution(
        self, outputs: Outputs, obs: Tensor, masks: Any = None
    ) -> MaskableDistribution:
        """The distribution over actions that these outputs stand for."""
        require_finite(outputs.scores)
        distribution = self.action_dist.proba_distribution(action_logits=outputs.scores)
        if self.network.blueprint.mask:
            distribution.apply_masking(self.network.unfired(obs) if masks is None else masks)
        return distribution

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        outputs = self.network(obs)
        distribution = self.distribution(outputs, obs, action_masks)
        actions = distribution.get_actions(deterministic=deterministic)
        return actions, outputs.value[:, None], distribution.log_prob(actions)

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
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

    def train(self) -> None:
        config = self.config
        for _ in range(config.epochs):
            for batch in self.rollout_buffer.get(config.minibatch):
                if len(batch.actions) < 2:  # one sample has no spread to normalise by
                    continue
                outputs = self.policy.network(batch.observations)
                losses = self.policy_losses(outputs, batch)  # type: ignore[arg-type]
                error = functional.mse_loss(outputs.value, batch.returns)
                losses["value"] = (config.value_weight, error)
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
        chosen = distribution.log_prob(batch.actions.long().squeeze(-1))
        ratio = torch.exp(chosen - batch.old_log_prob)
        advantage = (batch.advantages - batch.advantages.mean()) / (batch.advantages.std() + 1e-8)
        gain = torch.min(advantage * ratio, advantage * ratio.clamp(1 - clip, 1 + clip))
        entropy = distribution.entropy()
        assert entropy is not None
        return {"policy": (1.0, -gain.mean()), "entropy": (-self.config.entropy, entropy.mean())}
