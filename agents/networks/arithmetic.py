"""What the networks' kernels share: loops over float32 arrays, which run eight numbers at a time.

exp and log are written out, because the compiler can run the library's only singly.
"""

import numpy as np
from numpy.typing import NDArray

from battleship.agents.networks.lanes import LANES, load, multiply_add, repeat, store
from battleship.support.jit import kernel

Reals = NDArray[np.float32]
F = np.float32
LN2_HIGH, LN2_LOW, LOG2_E = F(0.693359375), F(-2.12194440e-4), F(1.44269504)
ROUNDER = F(1.5 * 2**23)  # adding it leaves the nearest whole number in the low bits
ROOT_HALF = np.int32(0x3F3504F3)


@kernel
def exp(values: Reals) -> None:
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
def log(values: Reals) -> None:
    """In place, for positive values."""
    for index in range(len(values)):
        bits = np.int32(F(values[index]).view(np.int32) - ROOT_HALF)
        mantissa = np.int32((bits & 0x7FFFFF) + ROOT_HALF).view(F)
        t = (mantissa - F(1)) / (mantissa + F(1))
        s = t * t
        series = F(2) * t * (F(1) + s * (F(1 / 3) + s * (F(1 / 5) + s * F(1 / 7))))
        values[index] = F(np.int32(bits >> 23)) * F(0.69314718) + series


@kernel
def add(total: Reals, more: Reals) -> None:
    """total += more, for contiguous arrays of one shape."""
    totals, others = total.reshape(-1), more.reshape(-1)
    for index in range(len(totals)):
        totals[index] += others[index]


@kernel
def copy(target: Reals, source: Reals) -> None:
    """target[:] = source, for contiguous arrays of one shape."""
    targets, sources = target.reshape(-1), source.reshape(-1)
    for index in range(len(targets)):
        targets[index] = sources[index]


@kernel
def relu(values: Reals) -> None:
    """In place, for a contiguous array."""
    flat = values.reshape(-1)
    for index in range(len(flat)):
        flat[index] = F(0) if flat[index] < F(0) else flat[index]


@kernel
def dense(weight: Reals, bias: Reals, inputs: Reals, out: Reals) -> None:
    """out = weight @ inputs + bias, for contiguous [row, cell] of at least LANES cells.

    For matrices this small, it is about three times as fast as BLAS. It keeps the lanes of four
    rows in registers. The last block of rows or cells overlaps the one before, so none is partial.
    """
    last, cells = len(weight) - 1, out.shape[1]
    for a in range(0, len(weight), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        for block in range(0, cells, LANES):
            start = min(block, cells - LANES)
            sum_a, sum_b = repeat(bias[a]), repeat(bias[b])
            sum_c, sum_d = repeat(bias[c]), repeat(bias[d])
            for row in range(weight.shape[1]):
                lanes = load(inputs, row * cells + start)
                sum_a = multiply_add(repeat(weight[a, row]), lanes, sum_a)
                sum_b = multiply_add(repeat(weight[b, row]), lanes, sum_b)
                sum_c = multiply_add(repeat(weight[c, row]), lanes, sum_c)
                sum_d = multiply_add(repeat(weight[d, row]), lanes, sum_d)
            store(out, a * cells + start, sum_a)
            store(out, b * cells + start, sum_b)
            store(out, c * cells + start, sum_c)
            store(out, d * cells + start, sum_d)
