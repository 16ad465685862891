"""Proximal policy optimisation (Schulman et al., 2017), with masks."""

from dataclasses import dataclass
from typing import Any

import torch
from stable_baselines3.common.utils import FloatSchedule

from battleship.agents.algorithms.base import Batch, Setup
from battleship.agents.algorithms.on_policy import OnPolicy, OnPolicySettings
from battleship.agents.algorithms.optimiser import Losses
from battleship.agents.algorithms.policy import Choices
from battleship.agents.config import Rate, Weight
from battleship.agents.networks.network import Outputs


@dataclass(frozen=True, kw_only=True)
class PPOSettings(OnPolicySettings):
    clip: Rate
    entropy: Weight


class PPO(OnPolicy):
    """The clipped objective, with an entropy bonus."""

    Settings = PPOSettings
    defaults = "ppo"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.clip_range, self.ent_coef = FloatSchedule(setup.config.clip), setup.config.entropy

    def policy_losses(self, outputs: Outputs, batch: Batch, samples: Any) -> Losses:
        clip = self.clip_range(1 - self.num_timesteps / self.optimiser.steps)  # type: ignore[operator]
        choices = Choices(outputs.scores, batch.mask, self.optimiser.network.choices)
        change = choices.log_prob(batch.actions) - samples.old_log_prob
        ratio = change.exp()
        advantage = (batch.advantages - batch.advantages.mean()) / (batch.advantages.std() + 1e-8)
        gain = torch.min(advantage * ratio, advantage * ratio.clamp(1 - clip, 1 + clip))
        with torch.no_grad():
            self.optimiser.note("train/approx_kl", (ratio - 1 - change).mean().item())
            clipped = (ratio - 1).abs() > clip
            self.optimiser.note("train/clip_fraction", clipped.float().mean().item())
        entropy = choices.entropy().mean()
        return {"policy": (1.0, -gain.mean()), "entropy": (-self.ent_coef, entropy)}
