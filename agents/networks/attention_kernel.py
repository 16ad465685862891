"""One step of the transformer's attention, compiled, for play. memory.py has its plain twin.

A game's keys and values are 150 kB, so copying them at each step would take longer than all the
rest. Here they stay where they are, in a ring: step t has the slot t % context.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from battleship.agents.networks.arithmetic import F, Reals, copy, exp
from battleship.agents.networks.lanes import borrowed
from battleship.support.jit import kernel


class Ring(NamedTuple):
    """The states of all games, and which of them are to take a step."""

    states: Reals  # [game, key or value head, slot, channel], at first zeros
    games: NDArray[np.int64]
    steps: NDArray[np.int64]  # that each of those has taken so far


@kernel
def attend(ring: Ring, new: Reals, recency: Reals, scale: np.float32, out: Reals) -> None:
    """Fill `out[game, head, channel]` from `new[game, query, key or value head, channel]`."""
    ring, new, out = borrowed((ring, new, out))
    heads, context = len(recency), ring.states.shape[2]
    shares = np.empty(context + 1, F)  # of each slot, and last of this step
    for index, game in enumerate(ring.games):
        step = ring.steps[index]
        filled, newest = min(step, context), (step - 1) % context
        for head in range(heads):
            keys, values = ring.states[game, head], ring.states[game, heads + head]
            query, key, value = (
                new[index, head],
                new[index, heads + head],
                new[index, 2 * heads + head],
            )
            shares[:] = 0
            if filled:
                np.dot(keys[:filled], query, shares[:filled])
            for slot in range(context):
                age = newest - slot + 1 + (context if slot > newest else 0)
                shares[slot] = scale * shares[slot] - recency[head] * F(age)
            shares[context] = scale * np.dot(key, query)
            shares -= shares.max()
            exp(shares)
            read, total = out[index, head], shares.sum()
            read[:] = 0
            if filled:
                np.dot(shares[:filled], values[:filled], read)
            for channel in range(len(read)):
                read[channel] = (read[channel] + shares[context] * value[channel]) / total
            copy(keys[step % context], key)
            copy(values[step % context], value)
