"""Distillation: imitate a teacher's scores, on the states that the student reaches itself."""

from typing import Any

import torch
from torch import Tensor

from battleship.agents.methods.base import Batch
from battleship.agents.methods.optimiser import Losses
from battleship.agents.methods.ppo import PPO
from battleship.agents.networks.network import MASKED, Outputs


def wanted_policy(scores: Tensor, unfired: Tensor, sharpness: float) -> Tensor:
    """Chances in proportion to `scores ** sharpness`, over the unfired cells."""
    logits = sharpness * scores.clamp(min=1e-30).log()
    return logits.masked_fill(~unfired, MASKED).softmax(1)


class Distill(PPO):
    """PPO's rollouts and value head, with the teacher's cross-entropy as the policy's loss."""

    method = "distill"

    def policy_losses(self, outputs: Outputs, batch: Batch, samples: Any) -> Losses:
        wanted = wanted_policy(batch.labels["teacher"], batch.mask, self.config.sharpness)
        logs = outputs.scores.masked_fill(~batch.mask, MASKED).log_softmax(1)
        divergence = (torch.xlogy(wanted, wanted) - wanted * logs).sum(1).mean()
        return {"teacher": (1.0, divergence)}
