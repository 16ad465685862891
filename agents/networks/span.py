"""The networks `span`, which attends to straight runs of cells, and `local`."""

from collections.abc import Callable
from functools import cache, partial
from math import prod
from operator import attrgetter
from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from battleship.agents.networks.lanes import LANES
from battleship.agents.networks.layers import Channels, Layers, Pointwise, count_up
from battleship.agents.networks.span_compiled import Groups, compiled_span
from battleship.agents.networks.span_kernel import HEARD, SUMS
from battleship.support.errors import BattleshipError

Tables = tuple[Tensor, Tensor]
Heads = Annotated[int, Field(ge=1, le=16)]
SPAN_CHANNELS, TOLD = 16, 6  # in `local`: of its span layers, and of what a cell tells a neighbour
HOOKS = attrgetter("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")


def _spans(lengths: tuple[int, ...], height: int, width: int, like: Tensor) -> Tables:
    """The 0/1 table [head, span, cell] of straight runs of cells, and each row's fixed logit.

    Every head has spare rows that cover no cell. Together they are one option, "no span".
    """
    cells = count_up(height * width, like).view(height, width)
    rows, heads = 2 * height * width - height - width + 1, []
    for length in lengths:
        lines = [grid for grid in (cells, cells.T) if grid.shape[1] >= length]
        runs = [grid.unfold(1, length, 1).reshape(-1, length) for grid in lines]
        head = like.new_zeros(rows, height * width)
        heads.append(head.scatter(1, torch.cat(runs), 1.0) if runs else head)
    table = torch.stack(heads)
    spare = 1 - table.amax(2)[:, None]
    return table, -spare * spare.sum(2, keepdim=True).log()


@cache
def _cached(
    make: Callable[..., Tables], device: torch.device, dtype: torch.dtype, *sizes: Any
) -> Tables:
    with torch.inference_mode(False):  # the tables are shared with training
        return make(*sizes, torch.empty(0, device=device, dtype=dtype))


def _table(make: Callable[..., Tables], like: Tensor, *sizes: Any) -> Tables:
    """What `make` gives for a board. Tensors made while torch traces must not be cached."""
    if torch.compiler.is_compiling():
        return make(*sizes, like)
    return _cached(make, like.device, like.dtype, *sizes)


class SpanLayer(nn.Module):
    """Attention over spans: straight runs of cells, as a ship would lie.

    Each head scores the cells, sums the scores along every span of its length, takes a softmax
    over the spans, and hands each cell the share of the spans through it. What the scores mean is
    learned: the layer knows that ships are straight, and nothing about hits or misses.
    """

    def __init__(self, channels: int, lengths: tuple[int, ...]) -> None:
        super().__init__()
        self.lengths = lengths
        self.score = Pointwise(channels, len(lengths))
        self.read = Pointwise(channels + 2 * len(lengths), channels, bias=False)
        self.board = Pointwise(channels + len(lengths), channels)

    def forward(self, features: Tensor, height: int, width: int) -> Tensor:
        spans, fixed = _table(_spans, features, self.lengths, height, width)
        # Bounded scores keep the softmax clear of denormal numbers, which are very slow.
        scores = 6 * torch.tanh(self.score(features) * 0.5)
        shares = (scores @ spans.mT).add_(fixed).softmax(2) @ spans
        seen = torch.cat([features, shares * 4, torch.log(shares + 1e-3) * 0.5 + 2])
        board = self.board(torch.cat([features.mean(2), shares.sum(2) * 0.3]))
        update = self.read(seen) + board[:, :, None]
        return features + update.relu_()


def _neighbours(height: int, width: int, like: Tensor) -> Tables:
    """The table [sum, cell, cell] of four sums around each cell, and each cell's colour, as ±1.

    The sums are: its four neighbours, those in its row less those in its column, the four at its
    corners, and the four at two steps along its row and column.
    """
    cells = count_up(height * width, like)
    y, x = cells // width, cells % width
    up, across = (y[:, None] - y).abs(), (x[:, None] - x).abs()

    def at(rows: int, columns: int) -> Tensor:
        return like.new_ones(1) * ((up == rows) & (across == columns))

    sums = [at(0, 1) + at(1, 0), at(0, 1) - at(1, 0), at(1, 1), at(0, 2) + at(2, 0)]
    return torch.stack(sums), like.new_ones(1) * (2 * ((x + y) % 2) - 1)


class NeighbourLayer(nn.Module):
    """A residual layer in which each cell hears from the twelve cells within two steps of it.

    It is also told the cell's colour on a checkerboard. So it can fit a hunting pattern around
    earlier shots, and keep to one pattern across the board.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.tell = Pointwise(channels, HEARD)
        self.read = Pointwise(channels + SUMS * HEARD + 1, channels)
        self.mix = Pointwise(channels, channels)

    def forward(self, features: Tensor, height: int, width: int) -> Tensor:
        table, colour = _table(_neighbours, features, height, width)
        told = self.tell(features).relu().flatten(0, 1)
        beside, gap, corners, beyond = (
            (told @ each).view(HEARD, *features.shape[1:]) for each in table
        )
        # The gap has no sign, so that turning the board changes nothing.
        seen = [features, beside, gap.abs(), corners, beyond, colour.expand_as(features[:1])]
        return features + self.mix(self.read(torch.cat(seen)).relu())


class SpanBody(nn.Module):
    """`span`: span layers over lengths 2 to 5, then a 1×1 layer. Inside, it works on
    [channel, game, cell].

    Those layers treat mirror images alike, so they cannot keep to one pattern across the board.
    The `near` neighbour layers that follow them can. With `local`, a `LocalBody` of so many
    channels comes last.
    """

    def __init__(
        self,
        planes: int,
        channels: Channels = 16,
        layers: Layers = 2,
        heads: Heads = 1,
        local: Annotated[int, Field(ge=0, le=4096)] = 0,
        near: Annotated[int, Field(ge=0, le=32)] = 0,
    ) -> None:
        super().__init__()
        self.lengths = lengths = (2, 3, 4, 5) * heads
        self.embed = Pointwise(planes, channels)
        self.layers = nn.ModuleList(SpanLayer(channels, lengths) for _ in range(layers))
        self.out = Pointwise(channels, channels)
        self.near = nn.ModuleList(NeighbourLayer(channels) for _ in range(near))
        self.local = LocalBody(channels, local) if local else nn.Identity()

    def forward(self, planes: Tensor) -> Tensor:
        if self._can_use_kernels(planes):
            if planes.shape[1] != self.embed.in_features:
                raise BattleshipError(
                    f"This network reads {self.embed.in_features} planes, not {planes.shape[1]}."
                )
            twin = partial(self._in_torch, planes)
            features = compiled_span(planes, self.lengths, self._weights(), twin)
        else:
            features = self._in_torch(planes)
        return self.local(features.transpose(0, 1).unflatten(2, planes.shape[2:]))

    def _in_torch(self, planes: Tensor) -> Tensor:
        features = self.embed(planes.flatten(2).transpose(0, 1))
        for layer in self.layers:
            features = layer(features, *planes.shape[2:])
        features = features + self.out(features).relu()
        for layer in self.near:
            features = layer(features, *planes.shape[2:])
        return features

    def _weights(self) -> Groups:
        """The weights, by the kernels' names for them."""
        layers = {name: [getattr(self, name)] for name in ("embed", "out")}
        layers |= {name: [getattr(s, name) for s in self.layers] for name in ("score", "board")}
        layers |= {name: [getattr(n, name) for n in self.near] for name in ("tell", "mix")}
        layers["hear"] = [near.read for near in self.near]
        groups = {name: [layer.weight for layer in group] for name, group in layers.items()}
        groups |= {f"{name}_bias": [each.bias for each in group] for name, group in layers.items()}
        return groups | {"read": [span.get_parameter("read.weight") for span in self.layers]}

    def _can_use_kernels(self, planes: Tensor) -> bool:
        """They are several times faster, but read bare weights, so no layer may have been changed.

        Pruning and ablations add hooks, a parametrisation or a new layer has another class, and
        `torch.func` puts other tensors in the weights' place.
        """
        if torch.compiler.is_compiling() or torch.jit.is_tracing() or planes.requires_grad:
            return False
        if not (planes.is_cpu and planes.dtype == torch.float32 and len(self.layers) > 0):
            return False
        probe = planes.new_empty(0)  # inside `torch.func`, every new tensor is a wrapper
        if prod(planes.shape[2:]) < LANES or torch.func.debug_unwrap(probe) is not probe:
            return False
        inner = [self.embed, self.out]
        inner += [module for layer in (*self.layers, *self.near) for module in layer.modules()]
        kinds = [Pointwise] * 2 + [SpanLayer, Pointwise, Pointwise, Pointwise] * len(self.layers)
        kinds += [NeighbourLayer, Pointwise, Pointwise, Pointwise] * len(self.near)
        return (
            [type(module) for module in inner] == kinds
            and not any(any(HOOKS(module)) for module in inner)
            and all(type(weight) is nn.Parameter for weight in self.parameters())
        )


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
        self.tell = Pointwise(inputs, TOLD)
        self.read = Pointwise(inputs + 2 * TOLD + 1, channels)
        self.mix = Pointwise(channels, channels)

    def forward(self, planes: Tensor) -> Tensor:
        features = self.first(planes).transpose(0, 1).contiguous()
        _, games, height, width = features.shape
        told = functional.pad(self.tell(features).relu_(), (1, 1, 1, 1))
        row, column = (
            told[..., 1:-1, :-2] + told[..., 1:-1, 2:],
            told[..., :-2, 1:-1] + told[..., 2:, 1:-1],
        )
        y, x = (count_up(side, planes) for side in (height, width))
        colour = (2.0 * ((y[:, None] + x) % 2) - 1).expand(1, games, -1, -1)
        # The two lines' sum and gap, so that turning the board changes nothing.
        seen = torch.cat([features, row + column, (row - column).abs(), colour])
        return torch.cat([features, self.mix(self.read(seen).relu_()).relu_()]).transpose(0, 1)
