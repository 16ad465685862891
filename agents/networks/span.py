"""The networks' bodies. Each is a part, as a user's is: see docs/extending.md."""

from functools import cache
from typing import Annotated

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from battleship.agents.networks.span_kernel import Reals, span_features
from battleship.support.errors import BattleshipError

Channels = Annotated[int, Field(ge=1, le=4096)]
Layers = Annotated[int, Field(ge=1, le=32)]
Heads = Annotated[int, Field(ge=1, le=16)]
SPAN_CHANNELS, TOLD = 16, 6  # in `local`: of its span layers, and of what a cell tells a neighbour


class Mix(nn.Linear):
    """A 1×1 layer on [channel, game, ...] features: one matrix product for the whole batch."""

    def forward(self, features: Tensor) -> Tensor:
        mixed = (self.weight @ features.flatten(1)).add_(self.bias[:, None])
        return mixed.view(-1, *features.shape[1:])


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


_cached_spans = cache(_spans)


@cache
def _starts(lengths: tuple[int, ...], height: int, width: int) -> tuple[Reals, NDArray[np.int64]]:
    """[head, axis, cell], with 1 where a span may begin; and the lengths."""
    y, x = np.divmod(np.arange(height * width), width)
    starts = [[x + length <= width, y + length <= height] for length in lengths]
    return np.array(starts, dtype=np.float32), np.array(lengths, dtype=np.int64)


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
        # While torch traces, tensors are stand-ins, which must not get into the cache.
        tables = _spans if torch.compiler.is_compiling() else _cached_spans
        spans, fixed = tables(self.lengths, height, width, features.device)
        # Bounded scores keep the softmax clear of denormal numbers, which are very slow.
        scores = 6 * torch.tanh(self.score(features) * 0.5)
        shares = (scores @ spans.mT).add_(fixed).softmax(2) @ spans
        seen = torch.cat([features, shares * 4, torch.log(shares + 1e-3) * 0.5 + 2])
        board = self.board(torch.cat([features.mean(2), shares.sum(2) * 0.3]))
        update = (self.read.weight @ seen.flatten(1)).view_as(features) + board[:, :, None]
        return features + update.relu_()


class SpanBody(nn.Module):
    """`span`: span layers over lengths 2 to 5, then a 1×1 layer. Inside, it works on
    [channel, game, cell].
    """

    def __init__(
        self, planes: int, channels: Channels = 16, layers: Layers = 2, heads: Heads = 1
    ) -> None:
        super().__init__()
        self.lengths = lengths = (2, 3, 4, 5) * heads
        self.embed = Mix(planes, channels)
        self.layers = nn.ModuleList(SpanLayer(channels, lengths) for _ in range(layers))
        self.out = Mix(channels, channels)

    def forward(self, planes: Tensor) -> Tensor:
        plain = planes.is_cpu and planes.dtype == torch.float32 and not torch.jit.is_tracing()
        if plain and not (torch.is_grad_enabled() or torch.compiler.is_compiling()):
            return self._compiled(planes)
        features = self.embed(planes.flatten(2).transpose(0, 1))
        for layer in self.layers:
            features = layer(features, *planes.shape[2:])
        features = features + self.out(features).relu_()
        return features.transpose(0, 1).unflatten(2, planes.shape[2:])

    def _compiled(self, planes: Tensor) -> Tensor:
        """The same features, several times sooner. Forward hooks on the layers are not called."""
        games, count, height, width = planes.shape
        if count != self.embed.in_features:
            raise BattleshipError(
                f"This network reads {self.embed.in_features} planes, not {count}."
            )
        ends = [
            weight.detach().numpy() for mix in (self.embed, self.out) for weight in mix.parameters()
        ]
        by_kind = zip(*(layer.parameters() for layer in self.layers), strict=True)
        layers = [torch.stack(weights).numpy() for weights in by_kind]
        out = torch.empty(self.out.out_features, games, height * width)
        flat = planes.detach().flatten(2).contiguous().numpy()
        tables = _starts(self.lengths, height, width)
        span_features(flat, tuple(ends), tuple(layers), *tables, width, out.numpy())  # type: ignore[arg-type]
        return out.transpose(0, 1).unflatten(2, (height, width))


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


class LocalBody(nn.Module):
    """`local`: its input, beside what a small network makes of each cell and its four neighbours.

    That network is also told the cell's colour on a checkerboard, so that it can keep to one
    pattern across the board. With `spans`, the input is that of so many span layers.
    """

    def __init__(
        self, planes: int, channels: Channels = 24, spans: Annotated[int, Field(ge=0, le=32)] = 0
    ) -> None:
        super().__init__()
        self.first = SpanBody(planes, SPAN_CHANNELS, spans) if spans else nn.Identity()
        inputs = SPAN_CHANNELS if spans else planes
        self.tell = Mix(inputs, TOLD)
        self.read = Mix(inputs + 2 * TOLD + 1, channels)
        self.mix = Mix(channels, channels)

    def forward(self, planes: Tensor) -> Tensor:
        features = self.first(planes).transpose(0, 1).contiguous()
        _, games, height, width = features.shape
        told = functional.pad(self.tell(features).relu_(), (1, 1, 1, 1))
        row, column = (
            told[..., 1:-1, :-2] + told[..., 1:-1, 2:],
            told[..., :-2, 1:-1] + told[..., 2:, 1:-1],
        )
        y, x = (torch.arange(side, device=planes.device) for side in (height, width))
        colour = (2.0 * ((y[:, None] + x) % 2) - 1).expand(1, games, -1, -1)
        # The two lines' sum and gap, so that turning the board changes nothing.
        seen = torch.cat([features, row + column, (row - column).abs(), colour])
        return torch.cat([features, self.mix(self.read(seen).relu_()).relu_()]).transpose(0, 1)


class FlatBody(nn.Sequential):
    """`mlp`: dense layers on the flattened planes."""

    flat = True

    def __init__(
        self, planes: int, view_shape: tuple[int, int], channels: Channels = 128, layers: Layers = 2
    ) -> None:
        super().__init__(nn.Flatten())
        for size in [planes * view_shape[0] * view_shape[1]] + [channels] * (layers - 1):
            self.extend(nn.Sequential(nn.Linear(size, channels), nn.ReLU()))
