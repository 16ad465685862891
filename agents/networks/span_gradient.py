"""The backward pass of span_kernel.py. A game's forward pass is cheaper to repeat than to store.

Each step takes `above`, the loss's gradient by a layer's output [channel, cell], and turns it in
place into that by the layer's input. On the way it adds to `grads`, the weights' gradients.
"""

import numpy as np

from battleship.agents.networks.arithmetic import F, Reals, add, copy, dense
from battleship.agents.networks.lanes import borrowed
from battleship.agents.networks.span_kernel import (
    GAP,
    HEARD,
    Geometry,
    Tape,
    Weights,
    add_spans,
    add_sum,
    forward,
)
from battleship.support.jit import kernel


@kernel
def _through_relu(above: Reals, result: Reals, floor: Reals, out: Reals) -> None:
    """`above` where the ReLU raised `result` over `floor`, and 0 elsewhere."""
    grads, results, floors = above.reshape(-1), result.reshape(-1), floor.reshape(-1)
    passed = out.reshape(-1)
    for index in range(len(passed)):
        passed[index] = grads[index] * F(results[index] > floors[index])


@kernel
def _through_dense(
    above: Reals, inputs: Reals, weight: Reals, by_weight: Reals, tape: Tape, out: Reals
) -> None:
    """Add to the gradient by a dense layer's weight, and write that by its inputs to `out`."""
    add(by_weight, np.dot(above, inputs.T, tape.vector[: weight.size].reshape(weight.shape)))
    dense(weight.T, tape.zeros.reshape(-1), above, out)


@kernel
def _row_sums(above: Reals, tape: Tape) -> Reals:
    """The gradient by a bias."""
    sums: Reals = np.dot(above, tape.ones, tape.vector[: len(above)])
    return sums


@kernel
def _through_attention(board: Geometry, tape: Tape, layer: int, seen: Reals, by: Reals) -> None:
    """Turn the first rows of `by`, the gradient by the rows `seen`, into that by the raw scores.

    With g the gradient by the shares, and p a span's probability, that by a cell's bounded score is
    Σ p · (the span's sum of g) over the spans through it, less its share · Σ share · g.
    """
    heads, cells = tape.odds[layer].shape
    by_share, starts, work = tape.work[0, 0], tape.work[0, 1], tape.work[0, 2]
    for head in range(heads):
        length, out = board.lengths[head], by[head]
        for cell in range(cells):
            by_log = by[heads + head, cell] * F(2) / (seen[head, cell] + F(4e-3))
            by_share[cell] = F(4) * out[cell] + by_log
        mean = np.dot(seen[head], by_share) * F(1 / 16)  # `seen` holds four times the shares
        for cell in range(cells):
            out[cell] = -mean * seen[head, cell]
        for axis in range(2):
            stride, scale = board.width if axis else 1, tape.scales[layer, head]
            starts[:] = 0
            for step in range(length):
                along = by_share[step * stride :]
                for cell in range(len(along)):
                    starts[cell] += along[cell]
            for cell in range(cells):
                starts[cell] *= scale * board.starts[head, axis, cell]
            add_spans(tape.odds[layer, head], starts, length, stride, work, out)
        for cell in range(cells):
            out[cell] *= tape.slopes[layer, head, cell]


@kernel
def _span_layer(
    weights: Weights, grads: Weights, board: Geometry, tape: Tape, layer: int, above: Reals
) -> None:
    _, heads, channels = weights.score.shape
    seen, summary = tape.seen[layer, : channels + 2 * heads], tape.summary[layer]
    features, cells = seen[:channels], seen.shape[1]
    by_update, by_seen = tape.work[0, :channels], tape.work[1, : len(seen)]
    _through_relu(above, tape.seen[layer + 1, :channels], features, by_update)
    _through_dense(by_update, seen, weights.read[layer], grads.read[layer], tape, by_seen)
    by_bias = _row_sums(by_update, tape)
    add(grads.board_bias[layer], by_bias)
    for row in range(len(summary)):
        by_summary = F(0)
        for channel in range(channels):
            grads.board[layer, channel, row] += by_bias[channel] * summary[row]
            by_summary += by_bias[channel] * weights.board[layer, channel, row]
        by_summary *= F(1 / cells if row < channels else 0.3 / 4)
        for cell in range(cells):
            by_seen[row, cell] += by_summary
    _through_attention(board, tape, layer, seen[channels:], by_seen[channels:])
    by_scores, by_features = by_seen[channels : channels + heads], tape.work[0, :channels]
    _through_dense(by_scores, features, weights.score[layer], grads.score[layer], tape, by_features)
    add(grads.score_bias[layer], _row_sums(by_scores, tape))
    add(above, by_seen[:channels])
    add(above, by_features)


@kernel
def _near_layer(
    weights: Weights, grads: Weights, board: Geometry, tape: Tape, layer: int, above: Reals
) -> None:
    _, channels, rows = weights.hear.shape
    seen, told = tape.seen[len(weights.score) + 1 + layer, :rows], tape.told[layer]
    hidden, by_hidden, by_seen = tape.hidden[layer], tape.work[0, :channels], tape.work[1, :rows]
    by_heard = tape.work[2, :channels]
    _through_dense(above, hidden, weights.mix[layer], grads.mix[layer], tape, by_hidden)
    add(grads.mix_bias[layer], _row_sums(above, tape))
    _through_relu(by_hidden, hidden, tape.zeros, by_heard)
    _through_dense(by_heard, seen, weights.hear[layer], grads.hear[layer], tape, by_seen)
    add(grads.hear_bias[layer], _row_sums(by_heard, tape))
    by_told, by_tell = tape.work[0, :HEARD], tape.work[2, :HEARD]
    by_told.reshape(-1)[:] = 0
    for kind in range(tape.sums.shape[1]):
        by_sum = by_seen[channels + kind * HEARD : channels + (kind + 1) * HEARD]
        if kind == GAP:
            flat, gaps = by_sum.reshape(-1), tape.sums[layer, kind].reshape(-1)
            for index in range(len(flat)):
                flat[index] *= F(gaps[index] > 0) - F(gaps[index] < 0)
        add_sum(board, kind, by_sum, by_told)
    _through_relu(by_told, told, tape.zeros, by_tell)
    features, by_features = seen[:channels], tape.work[0, :channels]
    _through_dense(by_tell, features, weights.tell[layer], grads.tell[layer], tape, by_features)
    add(grads.tell_bias[layer], _row_sums(by_tell, tape))
    add(above, by_seen[:channels])
    add(above, by_features)


@kernel
def _backward(
    planes: Reals, weights: Weights, grads: Weights, board: Geometry, tape: Tape, above: Reals
) -> None:
    spans, _, channels = weights.score.shape
    for layer in range(len(weights.tell) - 1, -1, -1):
        _near_layer(weights, grads, board, tape, layer, above)
    features = tape.seen[spans, :channels]
    by_update, by_features = tape.work[0, :channels], tape.work[1, :channels]
    _through_relu(above, tape.seen[spans + 1, :channels], features, by_update)
    _through_dense(by_update, features, weights.out, grads.out, tape, by_features)
    add(grads.out_bias, _row_sums(by_update, tape))
    add(above, by_features)
    for layer in range(spans - 1, -1, -1):
        _span_layer(weights, grads, board, tape, layer, above)
    by_embed = tape.vector[: weights.embed.size].reshape(weights.embed.shape)
    add(grads.embed, np.dot(above, planes.T, by_embed))
    add(grads.embed_bias, _row_sums(above, tape))


@kernel
def span_gradients(
    planes: Reals,
    weights: Weights,
    board: Geometry,
    tape: Tape,
    by_features: Reals,
    grads: Weights,
    first: int,
    end: int,
) -> None:
    """Add a range of games' part to `grads`, from the gradient by their [channel, game, cell]."""
    planes, weights, board, tape, grads = borrowed((planes, weights, board, tape, grads))
    above = tape.above
    for game in range(first, end):
        forward(planes[game], weights, board, tape)
        for channel in range(len(above)):
            copy(above[channel], by_features[channel, game])
        _backward(planes[game], weights, grads, board, tape, above)
