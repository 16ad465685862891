"""The dense network, `mlp`."""

from torch import nn

from battleship.agents.networks.layers import Channels, Layers


class FlatBody(nn.Sequential):
    """`mlp`: dense layers on the flattened planes."""

    flat = True

    def __init__(
        self, planes: int, view_shape: tuple[int, int], channels: Channels = 128, layers: Layers = 2
    ) -> None:
        super().__init__(nn.Flatten())
        for size in [planes * view_shape[0] * view_shape[1]] + [channels] * (layers - 1):
            self.extend(nn.Sequential(nn.Linear(size, channels), nn.ReLU()))
