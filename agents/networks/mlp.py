"""The dense network, `mlp`."""

from math import prod

from torch import nn

from battleship.agents.networks.layers import Channels, Layers


class FlatBody(nn.Sequential):
    """`mlp`: dense layers on the flattened planes, or on a vector."""

    flat = True

    def __init__(
        self, planes: int, view_shape: tuple[int, ...], channels: Channels = 128, layers: Layers = 2
    ) -> None:
        super().__init__(nn.Flatten())
        for size in [planes * prod(view_shape)] + [channels] * (layers - 1):
            self.extend(nn.Sequential(nn.Linear(size, channels), nn.ReLU()))
