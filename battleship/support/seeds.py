"""Named random streams, so that training, validation and scoring never share a map."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from battleship.support.jit import kernel


def derive_seed(*parts: object) -> int:
    """A 63-bit seed that depends on every part, and is the same in every process."""
    digest = hashlib.blake2b("/".join(map(str, parts)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def random_state(*parts: object) -> NDArray[np.uint64]:
    """The state that `random_below` advances."""
    return np.array([derive_seed(*parts)], dtype=np.uint64)


@kernel
def random_below(state: NDArray[np.uint64], bound: int) -> int:
    """A uniform integer in [0, bound), by SplitMix64. `bound` is far below 2**32."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    return np.int64(((z >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))  # type: ignore[return-value]
