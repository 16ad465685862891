"""battleship train experiment=memory network=examples/my_memory.py:MyMemory"""

import torch
from torch import Tensor, nn


class MyMemory(nn.Module):
    """Fading traces of what it has seen. The kit carries the state, and adds the heads."""

    def __init__(self, inputs: int, width: int = 128) -> None:
        super().__init__()
        self.write = nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width))
        self.keep = nn.Parameter(torch.linspace(0, 6, width))  # the logit of the share that stays
        self.read = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU())

    def start(self, games: int) -> Tensor:
        """The state of new games, as [game, ...]."""
        return torch.zeros(games, len(self.keep))

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """From [step, game, input] to [step, game, channel], with the state after the last step."""
        traces = []
        for written in self.write(x):
            state = self.keep.sigmoid() * state + written
            traces.append(state)
        return self.read(torch.stack(traces)), state
