"""Using a second core for kernels, which release the GIL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

WORTH_A_THREAD = 32  # games


def in_halves(work: Callable[[int], T], games: int) -> tuple[T, T]:
    """`work(0)` and `work(1)`, side by side if so many games are worth it.

    The halves are the same on any number of cores, so the results are too.
    """
    if games < WORTH_A_THREAD:
        return work(0), work(1)
    with ThreadPoolExecutor(1) as thread:
        second = thread.submit(work, 1)
        return work(0), second.result()
