"""The networks' bodies. Each turns [game, plane, y, x] into [channel, game, cell] features."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from battleship.agents.config import NetworkConfig


class Mix(nn.Linear):
    """A 1×1 layer on [channel, game, ...] features: one matrix product for the whole batch."""

    def forward(self, features: Tensor) -> Tensor:
        mixed = (self.weight @ features.flatten(1)).add_(self.bias[:, None])
        return mixed.view(-1, *features.shape[1:])


@cache
def _spans(
    lengths: tuple[int, ...], height: int, width: int, device: torch.device
) -> tuple[Tensor, Tensor]:
    """The 0/1 table [head, span, cell] of straight runs of cells, and each row's fixed logit.

    Every head has spare rows that cover no cell. Together they are one option, "no span".
    """
    with torch.inference_mode(False):  # the tables are shared with training
        cells = torch.arange(height * width).view(height, width)
        table = torch.zeros(len(lengths), 2 * height * width - height - width + 1, height * width)
        for head, length in zip(table, lengths, strict=True):
            lines = [grid for grid in (cells, cells.T) if grid.shape[1] >= length]
            if lines:
                runs = [grid.unfold(1, length, 1).reshape(-1, length) for grid in lines]
                head.scatter_(1, torch.cat(runs), 1.0)
        spare = (table.sum(2)[:, None] == 0).float()
        return table.to(device), (-spare * spare.sum(2, keepdim=True).log()).to(device)


class SpanLayer(nn.Module):
    """Attention over spans: straight runs of cells, as a ship would lie.

    Each head scores the cells, sums the scores along every span of its length, takes a softmax
    over the spans, and hands each cell the share of the spans through it. What the scores mean is
    learned: the layer knows that ships are straight, and nothing about hits or misses.
    """

    def __init__(self, channels: int, lengths: tuple[int, ...]) -> None:
        super().__init__()
        self.lengths = lengths
        self.score = Mix(channels, len(lengths))
        self.read = nn.Linear(channels + 2 * len(lengths), channels, bias=False)
        self.board = Mix(channels + len(lengths), channels)

    def forward(self, features: Tensor, height: int, width: int) -> Tensor:
        spans, fixed = _spans(self.lengths, height, width, features.device)
        # Bounded scores keep the softmax clear of denormal numbers, which are very slow.
        scores = 6 * torch.tanh(self.score(features) * 0.5)
        shares = (scores @ spans.mT).add_(fixed).softmax(2) @ spans
        seen = torch.cat([features, shares * 4, torch.log(shares + 1e-3) * 0.5 + 2])
        board = self.board(torch.cat([features.mean(2), shares.sum(2) * 0.3]))
        update = (self.read.weight @ seen.flatten(1)).view_as(features) + board[:, :, None]
        return features + update.relu_()


class SpanBody(nn.Module):
    """`span`: span layers over lengths 2 to 5, then a 1×1 layer."""

    def __init__(self, planes: int, config: NetworkConfig) -> None:
        super().__init__()
        channels, lengths = config.channels, (2, 3, 4, 5) * config.heads
        self.embed = Mix(planes, channels)
        self.layers = nn.ModuleList(SpanLayer(channels, lengths) for _ in range(config.layers))
        self.out = Mix(channels, channels)

    def forward(self, planes: Tensor) -> Tensor:
        features = self.embed(planes.flatten(2).transpose(0, 1))
        for layer in self.layers:
            features = layer(features, *planes.shape[2:])
        return features + self.out(features).relu_()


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

    def __init__(self, planes: int, config: NetworkConfig) -> None:
        super().__init__()
        channels, later = config.channels, range(config.layers - 1)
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
        return features.flatten(2).transpose(0, 1)


class ConvBody(nn.Sequential):
    """`cnn`: plain 3×3 layers."""

    def __init__(self, planes: int, config: NetworkConfig) -> None:
        super().__init__()
        for inputs in [planes] + [config.channels] * (config.layers - 1):
            self.extend(nn.Sequential(nn.Conv2d(inputs, config.channels, 3, padding=1), nn.ReLU()))

    def forward(self, planes: Tensor) -> Tensor:
        features = super().forward(planes.contiguous(memory_format=torch.channels_last))
        return features.flatten(2).transpose(0, 1)


class FlatBody(nn.Sequential):
    """`mlp`: dense layers on the flattened planes. Its features form a single "cell"."""

    def __init__(self, inputs: int, config: NetworkConfig) -> None:
        super().__init__(nn.Flatten())
        for size in [inputs] + [config.channels] * (config.layers - 1):
            self.extend(nn.Sequential(nn.Linear(size, config.channels), nn.ReLU()))

    def forward(self, planes: Tensor) -> Tensor:
        return super().forward(planes).T[:, :, None]


# Checkpoints store these names, so a body's layers must never change under its name.
BODIES = {"span": SpanBody, "line": LineBody, "cnn": ConvBody}
