"""Distillation: imitate a teacher's scores, on the states that the student reaches itself."""

from dataclasses import asdict, dataclass
from typing import Any

import torch
from torch import Tensor

from battleship.agents.algorithms.base import Batch
from battleship.agents.algorithms.on_policy import OnPolicy, OnPolicySettings
from battleship.agents.algorithms.optimiser import Losses
from battleship.agents.config import Rate, TrainConfig
from battleship.agents.networks.network import MASKED, Outputs
from battleship.envs.rewards import Reward
from battleship.support.errors import BattleshipError


@dataclass(frozen=True, kw_only=True)
class DistillSettings(OnPolicySettings):
    teacher: str  # an algorithm that has this key is given the label `teacher`
    sharpness: Rate

    def check(self, config: TrainConfig, has_memory: bool) -> None:
        config.require_plain_game(has_memory)
        if config.reward != asdict(Reward()):
            raise BattleshipError(
                "In distillation the teacher alone shapes the policy, so a reward could have no "
                "effect. Leave out reward, or use agent=ppo."
            )


def wanted_policy(scores: Tensor, unfired: Tensor, sharpness: float) -> Tensor:
    """Chances in proportion to `scores ** sharpness`, over the unfired cells."""
    logits = sharpness * scores.clamp(min=1e-30).log()
    return logits.masked_fill(~unfired, MASKED).softmax(1)


class Distill(OnPolicy):
    """The policy's loss is its divergence from the teacher."""

    Settings = DistillSettings
    defaults = "distill"

    def policy_losses(self, outputs: Outputs, batch: Batch, samples: Any) -> Losses:
        wanted = wanted_policy(batch.labels["teacher"], batch.mask, self.config.sharpness)
        logs = outputs.scores.masked_fill(~batch.mask, MASKED).log_softmax(1)
        divergence = (torch.xlogy(wanted, wanted) - wanted * logs).sum(1).mean()
        return {"teacher": (1.0, divergence)}
