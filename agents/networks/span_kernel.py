"""The `span` body, compiled, for when no gradient is needed. span.py has its plain twin.

It takes one game at a time, so everything stays in the processor's first cache. The exponential of
a span's sum is the product of its cells' exponentials, so no table of spans is needed. exp and log
are written out, because the compiler can run these eight at a time and the library's only singly.
"""

import numpy as np
from numpy.typing import NDArray

from battleship.support.jit import kernel

Reals = NDArray[np.float32]
F = np.float32
LN2_HIGH, LN2_LOW, LOG2_E = F(0.693359375), F(-2.12194440e-4), F(1.44269504)
ROUNDER = F(1.5 * 2**23)  # adding it leaves the nearest whole number in the low bits
ROOT_HALF = np.int32(0x3F3504F3)


@kernel
def _exp(values: Reals) -> None:
    """In place, for values that are clipped to ±30 first."""
    for index in range(len(values)):
        x = values[index]
        x = F(-30) if x < F(-30) else x
        x = F(30) if x > F(30) else x
        shifted = F(x * LOG2_E + ROUNDER)
        whole = shifted - ROUNDER
        r = x - whole * LN2_HIGH - whole * LN2_LOW
        tail = F(1 / 6) + r * (F(1 / 24) + r * (F(1 / 120) + r * F(1 / 720)))
        power = np.int32((shifted.view(np.int32) + 127) << 23).view(F)
        values[index] = (F(1) + r * (F(1) + r * (F(0.5) + r * tail))) * power


@kernel
def _log(values: Reals) -> None:
    """In place, for positive values."""
    for index in range(len(values)):
        bits = np.int32(F(values[index]).view(np.int32) - ROOT_HALF)
        mantissa = np.int32((bits & 0x7FFFFF) + ROOT_HALF).view(F)
        t = (mantissa - F(1)) / (mantissa + F(1))
        s = t * t
        series = F(2) * t * (F(1) + s * (F(1 / 3) + s * (F(1 / 5) + s * F(1 / 7))))
        values[index] = F(np.int32(bits >> 23)) * F(0.69314718) + series


@kernel
def _add_spans(
    odds: Reals, starts: Reals, length: int, stride: int, work: Reals, out: Reals
) -> None:
    """Add each span's odds to its cells. `starts` is 1 where a span along `stride` may begin."""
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
def _attend(
    odds: Reals, starts: Reals, lengths: NDArray[np.int64], width: int, seen: Reals
) -> None:
    """From each head's raw scores to the rows that a layer reads: shares, then their logs."""
    heads, cells = odds.shape
    flat, work = odds.reshape(-1), np.empty(cells, dtype=F)
    _exp(flat)
    for index in range(len(flat)):
        flat[index] = F(6) - F(12) / (flat[index] + F(1))  # 6 tanh(x / 2)
    _exp(flat)
    for head in range(heads):
        shares, logs = seen[head], seen[heads + head]
        for cell in range(cells):
            shares[cell] = 0
        for axis in range(2):
            stride = width if axis else 1
            _add_spans(odds[head], starts[head, axis], lengths[head], stride, work, shares)
        total = F(0)
        for cell in range(cells):
            total += shares[cell]
        scale = F(1) / (total / F(lengths[head]) + F(1))  # the 1 is the option "no span"
        for cell in range(cells):
            logs[cell] = shares[cell] * scale + F(1e-3)
            shares[cell] *= F(4) * scale
    flat = seen[heads : 2 * heads].reshape(-1)
    _log(flat)
    for index in range(len(flat)):
        flat[index] = flat[index] * F(0.5) + F(2)


@kernel
def _add(features: Reals, update: Reals, bias: Reals, least: np.float32) -> None:
    for channel in range(len(bias)):
        row, more, shift = features[channel], update[channel], bias[channel]
        for cell in range(len(row)):
            value = more[cell] + shift
            row[cell] += least if value < least else value


@kernel
def span_features(
    planes: Reals,
    ends: tuple[Reals, Reals, Reals, Reals],
    layers: tuple[Reals, Reals, Reals, Reals, Reals],
    starts: Reals,
    lengths: NDArray[np.int64],
    width: int,
    out: Reals,
) -> None:
    """Fill `out[channel, game, cell]` from `planes[game, plane, cell]`.

    `ends` holds the weight and bias of `embed` and of `out`. `layers` holds those of `score`, the
    weight of `read`, and those of `board`, each stacked over the layers.
    """
    embed, embed_bias, last, last_bias = ends
    score, score_bias, read, board, board_bias = layers
    channels, heads, cells = len(embed), len(lengths), planes.shape[2]
    seen, odds = np.empty((channels + 2 * heads, cells), dtype=F), np.empty((heads, cells), dtype=F)
    features, update = seen[:channels], np.empty((channels, cells), dtype=F)
    sums, bias = np.empty(channels + heads, dtype=F), np.empty(channels, dtype=F)
    ones = np.ones(cells, dtype=F)
    for game in range(len(planes)):
        np.dot(embed, planes[game], update)
        features[:] = 0
        _add(features, update, embed_bias, F(-np.inf))
        for layer in range(len(score)):
            odds[:] = 0
            _add(odds, np.dot(score[layer], features), score_bias[layer], F(-np.inf))
            _attend(odds, starts, lengths, width, seen[channels:])
            np.dot(seen[: channels + heads], ones, sums)
            for channel in range(channels):
                bias[channel] = board_bias[layer, channel]
            for row in range(len(sums)):
                summary = sums[row] * F(1 / cells if row < channels else 0.3 / 4)
                for channel in range(channels):
                    bias[channel] += board[layer, channel, row] * summary
            np.dot(read[layer], seen, update)
            _add(features, update, bias, F(0))
        np.dot(last, features, update)
        _add(features, update, last_bias, F(0))
        for channel in range(channels):
            source, target = features[channel], out[channel, game]
            for cell in range(cells):
                target[cell] = source[cell]
