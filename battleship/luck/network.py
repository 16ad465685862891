"""A small network: two smooth hidden layers, in NumPy and numba."""

import numpy as np
from numpy.typing import NDArray

from battleship.support.jit import kernel

Array = NDArray[np.float32]
Weights = dict[str, Array]  # one matrix for each layer, [input, output], whose last row is the bias

LAYERS = ("layer1", "layer2", "layer3")
WIDTH = 64
ONE, HALF = np.float32(1), np.float32(0.5)


def shapes(features: int, width: int = WIDTH) -> dict[str, tuple[int, int]]:
    """The shape of each layer."""
    return dict(
        zip(LAYERS, [(features + 1, width), (width + 1, width), (width + 1, 1)], strict=True)
    )


def fresh_weights(features: int, seed: int, width: int = WIDTH) -> Weights:
    """Random weights."""
    rng = np.random.default_rng(seed)
    return {
        name: rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
        for name, shape in shapes(features, width).items()
    }


@kernel
def _layer(inputs: Array, weights: Array, out: Array) -> None:
    for unit in range(len(out)):
        out[unit] = weights[len(inputs), unit]
    for index in range(len(inputs)):
        level = inputs[index]
        if level:
            for unit in range(len(out)):
                out[unit] += level * weights[index, unit]
    for unit in range(len(out)):
        out[unit] = HALF * (out[unit] + np.sqrt(out[unit] * out[unit] + ONE))


@kernel
def apply(layers: tuple[Array, ...], features: Array) -> NDArray[np.float64]:
    """`forward` for kernels."""
    first, second, last = layers
    out = np.zeros(len(features))
    one, two = np.empty(first.shape[1], np.float32), np.empty(second.shape[1], np.float32)
    for row in range(len(features)):
        if features[row, 0]:
            _layer(features[row], first, one)
            _layer(one, second, two)
            out[row] = last[len(two), 0]
            for unit in range(len(two)):
                out[row] += two[unit] * last[unit, 0]
    return out


def forward(weights: Weights, features: Array) -> NDArray[np.float64]:
    """The output for each row, or 0 where its first feature is.

    It avoids BLAS, whose rounding depends on the batch and the threads.
    """
    return apply(tuple(weights[name] for name in LAYERS), features)


def gradients(weights: Weights, features: Array, targets: Array) -> Weights:
    """The gradient of half the mean squared error."""
    inputs, slopes = [features], []
    for name in LAYERS[:-1]:
        sums = inputs[-1] @ weights[name][:-1] + weights[name][-1]
        root = np.sqrt(sums * sums + ONE)
        inputs.append(HALF * (sums + root))
        slopes.append(inputs[-1] / root)
    last = weights[LAYERS[-1]]
    errors = (inputs[-1] @ last[:-1] + last[-1] - targets[:, None]) / np.float32(len(targets))
    found = {}
    for name in reversed(LAYERS):
        found[name] = np.vstack([inputs.pop().T @ errors, errors.sum(axis=0)])
        if slopes:
            errors = (errors @ weights[name][:-1].T) * slopes.pop()
    return found
