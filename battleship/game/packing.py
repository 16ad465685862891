"""Whether a fleet fits on a board at all."""

from collections import Counter
from functools import lru_cache

SEARCH_STEPS = 200_000


@lru_cache(maxsize=256)
def fleet_fits(width: int, height: int, fleet: tuple[int, ...], touching: bool) -> bool | None:
    """True or False, or None when a bounded search could not tell.

    Ships that may not touch are rectangles one cell larger each way, on a board one cell larger.
    The search fills the lowest empty cell with a rectangle's corner or leaves it as water.
    """
    margin = 0 if touching else 1
    if max(fleet) > max(width, height):
        return False
    width, height = width + margin, height + margin
    lengths, counts = zip(*sorted(Counter(fleet).items(), reverse=True), strict=True)
    spare = width * height - sum((length + margin) * (1 + margin) for length in fleet)
    shapes = [
        (kind, wide, tall, sum(((1 << wide) - 1) << row * width for row in range(tall)))
        for kind, length in enumerate(lengths)
        for wide, tall in {(length + margin, 1 + margin), (1 + margin, length + margin)}
    ]
    stack = [(0, counts, spare)] if spare >= 0 else []
    seen = set()
    while stack:
        filled, left, spare = stack.pop()
        if not any(left):
            return True
        if (filled, left) in seen:
            continue
        seen.add((filled, left))
        if len(seen) > SEARCH_STEPS:
            return None
        cell = (~filled & (filled + 1)).bit_length() - 1
        y, x = divmod(cell, width)
        if spare:
            stack.append((filled | 1 << cell, left, spare - 1))
        for kind, wide, tall, shape in reversed(shapes):
            inside = x + wide <= width and y + tall <= height
            if left[kind] and inside and not filled & shape << cell:
                rest = (*left[:kind], left[kind] - 1, *left[kind + 1 :])
                stack.append((filled | shape << cell, rest, spare))
    return False
