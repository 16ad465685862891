"""The convolutional networks, `line` and `cnn`."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from battleship.agents.networks.layers import Channels, Layers


class LineLayer(nn.Module):
    """One bank of filters of length 9, run along both the rows and the columns."""

    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        self.filters = nn.Conv2d(inputs, channels, (1, 9), padding=(0, 4))
        self.mix = nn.Conv2d(channels, channels, 1)

    def forward(self, planes: Tensor) -> Tensor:
        upright = self.filters.weight.transpose(2, 3)
        columns = functional.conv2d(planes, upright, self.filters.bias, padding=(4, 0))
        return self.mix(self.filters(planes).relu_() + columns.relu_()).relu_()


class LineBody(nn.Module):
    """`line`: line layers. The later ones read an 8-channel bottleneck and a board-wide mean."""

    def __init__(self, planes: int, channels: Channels = 32, layers: Layers = 2) -> None:
        super().__init__()
        later = range(layers - 1)
        self.first = LineLayer(planes, channels)
        self.boards = nn.ModuleList(nn.Conv2d(channels, channels, 1) for _ in later)
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Conv2d(channels, 8, 1), LineLayer(8, channels)) for _ in later
        )

    def forward(self, planes: Tensor) -> Tensor:
        features = self.first(planes.contiguous(memory_format=torch.channels_last))
        for board, layer in zip(self.boards, self.layers, strict=True):
            features = features + board(features.mean((2, 3), keepdim=True))
            features = features + layer(features)
        return features


class ConvBody(nn.Sequential):
    """`cnn`: plain 3×3 layers."""

    def __init__(self, planes: int, channels: Channels = 24, layers: Layers = 4) -> None:
        super().__init__()
        for inputs in [planes] + [channels] * (layers - 1):
            self.extend(nn.Sequential(nn.Conv2d(inputs, channels, 3, padding=1), nn.ReLU()))

    def forward(self, planes: Tensor) -> Tensor:
        return super().forward(planes.contiguous(memory_format=torch.channels_last))
