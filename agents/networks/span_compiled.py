"""The `span` kernels as one operation of torch's, on two threads."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from battleship.agents.networks.arithmetic import Reals
from battleship.agents.networks.span_gradient import span_gradients
from battleship.agents.networks.span_kernel import HEARD, Geometry, Weights, new_tape, span_features
from battleship.support.threads import in_halves

Groups = dict[str, list[Tensor]]  # for each field of `Weights`, its tensor in each layer
Twin = Callable[[], Tensor]  # gives the same features in plain torch

# The terms of each sum around a cell, as (rows up, columns across, sign).
AROUND = (
    ((0, 1, 1), (0, -1, 1), (1, 0, 1), (-1, 0, 1)),
    ((0, 1, 1), (0, -1, 1), (1, 0, -1), (-1, 0, -1)),
    ((1, 1, 1), (1, -1, 1), (-1, 1, 1), (-1, -1, 1)),
    ((0, 2, 1), (0, -2, 1), (2, 0, 1), (-2, 0, 1)),
)


@cache
def geometry(lengths: tuple[int, ...], height: int, width: int) -> Geometry:
    """The kernels' tables for a board."""
    y, x = np.divmod(np.arange(height * width), width)
    starts = [[x + length <= width, y + length <= height] for length in lengths]
    up, across, sign = np.moveaxis(np.array(AROUND), 2, 0)[..., None]
    inside = (y + up >= 0) & (y + up < height) & (x + across >= 0) & (x + across < width)
    return Geometry(
        width,
        np.array(lengths, np.int64),
        np.array(starts, np.float32),
        np.ascontiguousarray((up * width + across)[..., 0], np.int64),
        np.ascontiguousarray(np.tile(sign * inside, HEARD), np.float32),
        (2 * ((x + y) % 2) - 1).astype(np.float32),
    )


def _arrays(groups: Groups) -> Weights:
    """Each field's tensors in one array."""
    arrays = {}
    for name, group in groups.items():
        parts = [tensor.detach().numpy() for tensor in group]
        if name.startswith(("embed", "out")):
            arrays[name] = np.ascontiguousarray(parts[0])
        elif parts:
            arrays[name] = np.ascontiguousarray(parts)
        else:
            arrays[name] = np.empty((0, 0) if name.endswith("bias") else (0, 0, 0), np.float32)
    return Weights(**arrays)


def _half(games: int, half: int) -> tuple[int, int]:
    return games * half // 2, games * (half + 1) // 2


class _Compiled(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, planes: Tensor, board: Geometry, groups: Groups, twin: Twin, *tensors: Tensor
    ) -> Tensor:
        weights, (games, _, cells) = _arrays(groups), planes.shape
        ctx.save_for_backward(planes, *tensors)
        ctx.weights, ctx.board, ctx.twin = weights, board, twin
        out = planes.new_empty(len(weights.embed), games, cells)
        given = planes.numpy(), weights, board

        def fill(half: int) -> None:
            span_features(*given, new_tape(weights, cells), out.numpy(), *_half(games, half))

        in_halves(fill, games)
        return out

    @staticmethod
    def backward(ctx: Any, *by_outputs: Tensor) -> tuple[Tensor | None, ...]:
        planes, *tensors = ctx.saved_tensors
        if torch.is_grad_enabled():  # the gradient will itself be differentiated, as in TRPO
            learning = [tensor for tensor in tensors if tensor.requires_grad]
            found = iter(torch.autograd.grad(ctx.twin(), learning, by_outputs, create_graph=True))
            return (
                None,
                None,
                None,
                None,
                *(next(found) if t.requires_grad else None for t in tensors),
            )
        given, above = (planes.numpy(), ctx.weights, ctx.board), by_outputs[0].contiguous().numpy()

        def gradient(half: int) -> Reals:
            grads = Weights(*map(np.zeros_like, ctx.weights))
            tape = new_tape(ctx.weights, planes.shape[2])
            span_gradients(*given, tape, above, grads, *_half(len(planes), half))
            return np.concatenate(grads, axis=None)

        total = torch.from_numpy(np.add(*in_halves(gradient, len(planes))))
        pieces = total.split([tensor.numel() for tensor in tensors])
        return None, None, None, None, *map(Tensor.view_as, pieces, tensors)


def compiled_span(planes: Tensor, lengths: tuple[int, ...], groups: Groups, twin: Twin) -> Tensor:
    """The features [channel, game, cell] of [game, plane, y, x], with a gradient by the weights."""
    board = geometry(lengths, *planes.shape[2:])
    tensors = [tensor for name in Weights._fields for tensor in groups[name]]
    flat = planes.detach().flatten(2).contiguous()
    features: Tensor = _Compiled.apply(flat, board, groups, twin, *tensors)
    return features
