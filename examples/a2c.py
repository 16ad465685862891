"""A whole algorithm of your own: battleship train agent=examples/a2c.yaml"""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field
from torch import Tensor

from battleship.agents import Batch, OnPolicy, Outputs


class A2C(OnPolicy):
    """Advantage actor-critic (Mnih et al., 2016). `OnPolicy` plays, and fits the value."""

    @dataclass(frozen=True, kw_only=True)
    class Settings(OnPolicy.Settings):
        entropy: Annotated[float, Field(ge=0)]
        normalise: bool

    def policy_losses(
        self, outputs: Outputs, batch: Batch, samples: Any
    ) -> dict[str, tuple[float, Tensor]]:
        logs = outputs.scores.masked_fill(~batch.mask, -1e8).log_softmax(1)
        advantages = batch.advantages
        if self.config.normalise:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        gain = (advantages * logs.gather(1, batch.actions[:, None])[:, 0]).mean()
        entropy = -(logs.exp() * logs).sum(1).mean()
        return {"policy": (1.0, -gain), "entropy": (-self.config.entropy, entropy)}
