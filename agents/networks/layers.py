"""What the built-in networks share."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

Channels = Annotated[int, Field(ge=1, le=4096)]
Layers = Annotated[int, Field(ge=1, le=32)]


def count_up(count: int, like: Tensor) -> Tensor:
    """`arange` on another tensor's device. It names no device, so an exported program can move."""
    return like.new_ones(count, dtype=torch.int64).cumsum(0) - 1


class Pointwise(nn.Linear):
    """A 1×1 layer on [channel, game, ...] features: one matrix product for the whole batch."""

    def forward(self, features: Tensor) -> Tensor:
        flat = features.flatten(1)
        if self.bias is None:
            mixed = self.weight @ flat
        else:
            mixed = torch.addmm(self.bias[:, None], self.weight, flat)
        return mixed.view(-1, *features.shape[1:])
