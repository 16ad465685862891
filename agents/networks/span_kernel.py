"""The `span` body, compiled. span.py has its plain twin, and span_gradient.py its backward pass.

It takes one game at a time, so everything stays in the processor's cache. The exponential of a
span's sum is the product of its cells' exponentials, so no table of spans is needed.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from battleship.agents.networks.arithmetic import F, Reals, add, copy, dense, exp, log, relu
from battleship.agents.networks.lanes import borrowed
from battleship.support.jit import kernel

HEARD = 4  # channels of what a cell tells those around it
SUMS, GAP = 4, 1  # how many sums of it a cell hears, and the one whose sign is dropped


class Weights(NamedTuple):
    """The weights, or their gradients. Those of the span and `near` layers are stacked by layer."""

    embed: Reals
    embed_bias: Reals
    score: Reals
    score_bias: Reals
    read: Reals
    board: Reals
    board_bias: Reals
    out: Reals
    out_bias: Reals
    tell: Reals
    tell_bias: Reals
    hear: Reals
    hear_bias: Reals
    mix: Reals
    mix_bias: Reals


class Geometry(NamedTuple):
    """What follows from a board's size."""

    width: int
    lengths: NDArray[np.int64]  # [head]
    starts: Reals  # [head, axis, cell], with 1 where a span may begin
    shifts: NDArray[np.int64]  # [sum, term]: how many cells further on each term of a near sum lies
    signs: Reals  # [sum, term, HEARD * cell]: its sign, or 0 beyond the board's edge
    colour: Reals  # [cell], as ±1


class Tape(NamedTuple):
    """All that one game's forward pass works out, which the backward pass reads."""

    seen: Reals  # [stage, row, cell]: a layer's input features, then what else it reads
    odds: Reals  # [span layer, head, cell]: the exponentials of the bounded scores
    slopes: Reals  # the same: the derivative of each bounded score
    scales: Reals  # [span layer, head]: 1 / the softmax's denominator
    summary: Reals  # [span layer, row]: what the layer reads of the whole board
    told: Reals  # [near layer, HEARD, cell]
    sums: Reals  # [near layer, sum, HEARD, cell], with their signs
    hidden: Reals  # [near layer, channel, cell]
    above: Reals  # [channel, cell]: the backward pass's gradient by a stage's features
    work: Reals  # [3, row, cell], for any use
    vector: Reals  # the same, as long as any weight matrix
    ones: Reals  # [cell]
    zeros: Reals  # [row, cell]


def new_tape(weights: Weights, cells: int) -> Tape:
    """Room for one game."""
    spans, heads, channels = weights.score.shape
    near, _, heard = weights.hear.shape
    rows = max(channels + 2 * heads, heard)
    return Tape(
        seen=np.empty((spans + near + 2, rows, cells), F),
        odds=np.empty((spans, heads, cells), F),
        slopes=np.empty((spans, heads, cells), F),
        scales=np.empty((spans, heads), F),
        summary=np.empty((spans, channels + heads), F),
        told=np.empty((near, HEARD, cells), F),
        sums=np.empty((near, SUMS, HEARD, cells), F),
        hidden=np.empty((near, channels, cells), F),
        above=np.empty((channels, cells), F),
        work=np.empty((3, rows, cells), F),
        vector=np.empty(max(rows, len(weights.embed.T)) * rows, F),
        ones=np.ones(cells, F),
        zeros=np.zeros((rows, cells), F),
    )


@kernel
def add_spans(
    odds: Reals, starts: Reals, length: int, stride: int, work: Reals, out: Reals
) -> None:
    """Add each span's odds to its cells, times `starts` at its first cell."""
    count = len(odds) - (length - 1) * stride
    for cell in range(count):
        work[cell] = starts[cell]
    for step in range(length if count > 0 else 0):
        along = odds[step * stride :]
        for cell in range(count):
            work[cell] *= along[cell]
    for step in range(length if count > 0 else 0):
        along = out[step * stride :]
        for cell in range(count):
            along[cell] += work[cell]


@kernel
def _attend(board: Geometry, tape: Tape, layer: int, seen: Reals) -> None:
    """From each head's raw scores in the tape's odds to the rows `seen`: shares, then logs."""
    odds, ones, work = tape.odds[layer], tape.ones, tape.work[0, 0]
    heads, cells = odds.shape
    flat, slopes = odds.reshape(-1), tape.slopes[layer].reshape(-1)
    exp(flat)
    for index in range(len(flat)):
        score = F(6) - F(12) / (flat[index] + F(1))  # 6 tanh(x / 2)
        flat[index], slopes[index] = score, F(3) - score * score * F(1 / 12)
    exp(flat)
    for head in range(heads):
        shares, logs, length = seen[head], seen[heads + head], board.lengths[head]
        shares[:] = 0
        for axis in range(2):
            stride = board.width if axis else 1
            add_spans(odds[head], board.starts[head, axis], length, stride, work, shares)
        scale = F(1) / (np.dot(shares, ones) / F(length) + F(1))  # the 1 is the option "no span"
        tape.scales[layer, head] = scale
        for cell in range(cells):
            logs[cell] = shares[cell] * scale + F(1e-3)
            shares[cell] *= F(4) * scale
    flat = seen[heads : 2 * heads].reshape(-1)
    log(flat)
    for index in range(len(flat)):
        flat[index] = flat[index] * F(0.5) + F(2)


@kernel
def _span_layer(weights: Weights, board: Geometry, tape: Tape, layer: int) -> None:
    _, heads, channels = weights.score.shape
    seen, summary = tape.seen[layer, : channels + 2 * heads], tape.summary[layer]
    features, after, cells = seen[:channels], tape.seen[layer + 1, :channels], seen.shape[1]
    dense(weights.score[layer], weights.score_bias[layer], features, tape.odds[layer])
    _attend(board, tape, layer, seen[channels:])
    np.dot(seen[: channels + heads], tape.ones, summary)
    for row in range(len(summary)):
        summary[row] *= F(1 / cells if row < channels else 0.3 / 4)
    bias = np.dot(weights.board[layer], summary, tape.vector[:channels])
    add(bias, weights.board_bias[layer])
    dense(weights.read[layer], bias, seen, after)
    relu(after)
    add(after, features)


@kernel
def add_sum(board: Geometry, kind: int, told: Reals, out: Reals) -> None:
    """Add one of `NeighbourLayer`'s sums of `told` to `out`. Each is its own transpose."""
    sources, targets = told.reshape(-1), out.reshape(-1)
    for term in range(board.shifts.shape[1]):
        shift = board.shifts[kind, term]
        source, first = sources[max(shift, 0) :], max(-shift, 0)
        target, signs = targets[first:], board.signs[kind, term, first:]
        for index in range(len(sources) - abs(shift)):
            target[index] += signs[index] * source[index]


@kernel
def _near_layer(weights: Weights, board: Geometry, tape: Tape, layer: int, stage: int) -> None:
    _, channels, rows = weights.hear.shape
    seen, told, sums = tape.seen[stage, :rows], tape.told[layer], tape.sums[layer]
    features, after = seen[:channels], tape.seen[stage + 1, :channels]
    dense(weights.tell[layer], weights.tell_bias[layer], features, told)
    relu(told)
    sums.reshape(-1)[:] = 0
    for kind in range(len(sums)):
        add_sum(board, kind, told, sums[kind])
        heard = seen[channels + kind * HEARD : channels + (kind + 1) * HEARD].reshape(-1)
        copy(heard, sums[kind])
        if kind == GAP:
            for index in range(len(heard)):
                heard[index] = abs(heard[index])
    copy(seen[rows - 1], board.colour)
    dense(weights.hear[layer], weights.hear_bias[layer], seen, tape.hidden[layer])
    relu(tape.hidden[layer])
    dense(weights.mix[layer], weights.mix_bias[layer], tape.hidden[layer], after)
    add(after, features)


@kernel
def forward(planes: Reals, weights: Weights, board: Geometry, tape: Tape) -> None:
    """Fill the tape from one game's [plane, cell]. Its last stage holds the features."""
    spans, _, channels = weights.score.shape
    dense(weights.embed, weights.embed_bias, planes, tape.seen[0, :channels])
    for layer in range(spans):
        _span_layer(weights, board, tape, layer)
    features, after = tape.seen[spans, :channels], tape.seen[spans + 1, :channels]
    dense(weights.out, weights.out_bias, features, after)
    relu(after)
    add(after, features)
    for layer in range(len(weights.tell)):
        _near_layer(weights, board, tape, layer, spans + 1 + layer)


@kernel
def span_features(
    planes: Reals, weights: Weights, board: Geometry, tape: Tape, out: Reals, first: int, end: int
) -> None:
    """Fill `out[channel, game, cell]` from `planes[game, plane, cell]`, for a range of games."""
    planes, weights, board, tape, out = borrowed((planes, weights, board, tape, out))
    for game in range(first, end):
        forward(planes[game], weights, board, tape)
        for channel in range(len(out)):
            copy(out[channel, game], tape.seen[len(tape.seen) - 1, channel])
