"""battleship train agent=examples/my_agent.py:MyPPO agent.weight=0.5"""

from torch import Tensor

from battleship.agents import PPO, Batch, Outputs, Setup


class MyPPO(PPO):
    """PPO with one more loss: the policy should put its weight where ships were hidden."""

    def __init__(self, setup: Setup, weight: float = 0.1) -> None:
        super().__init__(setup)
        self.weight = weight

    def extra_losses(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        policy = outputs.scores.masked_fill(~batch.mask, -1e8).softmax(1)
        on_water = (policy * (batch.labels["ships"] == 0)).sum(1)
        return {"on_water": self.weight * on_water.mean()}
