"""The rules of a game, and what a shot can answer."""

import string
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import lru_cache
from numbers import Integral
from typing import Any, NamedTuple

from battleship.support.errors import BattleshipError, unknown

MAX_SIDE = 20
SEARCH_STEPS = 200_000  # in finding whether a fleet fits
CONTEST_FLEET = (5, 4, 3, 3, 2)
SINKS = ("anonymous", "named", "silent", "hits")
LETTERS = string.ascii_uppercase + string.ascii_lowercase


class Result(IntEnum):
    """The answer to a shot. NONE comes before the first shot of a game."""

    NONE = 0
    MISS = 1
    HIT = 2
    SINK = 3


# Plain integers for the kernels. UNKNOWN marks a cell that nobody has fired at.
UNKNOWN, MISS, HIT, SINK = (int(result) for result in Result)


class Shot(NamedTuple):
    """A shot and its result.

    `sunk` is the index in the fleet of the ship that the result names: under `sinks=named` a sink
    names one, and under `sinks=hits` so does every hit.
    """

    x: int
    y: int
    result: Result
    sunk: int | None = None


def is_whole(value: object) -> bool:
    """Whether this is a Python or NumPy integer, and not a bool."""
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


@lru_cache(maxsize=256)
def fleet_fits(width: int, height: int, fleet: tuple[int, ...], touching: bool) -> bool | None:
    """Whether a fleet fits on a board at all, or None when a bounded search could not tell.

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


@dataclass(frozen=True)
class Rules:
    """The board, the fleet and what a sink reveals. The defaults are the contest's."""

    width: int = 10
    height: int = 10
    fleet: tuple[int, ...] = CONTEST_FLEET
    touching: bool = True  # False keeps ships apart, at corners too
    sinks: str = "anonymous"  # or "named" (says which ship), "hits" (so do hits), "silent" (none)
    placement: str = "sequential"  # longest ship first; or "uniform" over whole layouts

    def __post_init__(self) -> None:
        for name in ("width", "height"):
            side = getattr(self, name)
            if not is_whole(side) or not 1 <= side <= MAX_SIDE:
                raise BattleshipError(f"{name} must be from 1 to {MAX_SIDE}, not {side!r}.")
            object.__setattr__(self, name, int(side))
        fleet = tuple(self.fleet) if isinstance(self.fleet, Iterable) else ()
        if not 1 <= len(fleet) <= len(LETTERS) or not all(is_whole(n) and n > 0 for n in fleet):
            raise BattleshipError(
                f"fleet must list 1 to {len(LETTERS)} lengths of 1 or more, not {self.fleet!r}."
            )
        object.__setattr__(self, "fleet", tuple(map(int, fleet)))
        if not isinstance(self.touching, bool):
            raise BattleshipError(f"touching must be true or false, not {self.touching!r}.")
        for name, choices in (("sinks", SINKS), ("placement", ("sequential", "uniform"))):
            if getattr(self, name) not in choices:
                raise unknown(name, getattr(self, name), choices)
        fits = fleet_fits(self.width, self.height, self.fleet, self.touching)
        if not fits:
            verdict = "is too crowded to place" if fits is None else "cannot fit"
            raise BattleshipError(
                f"The fleet {list(self.fleet)} {verdict} on a {self.width}x{self.height} board"
                f"{'' if self.touching else ' without touching'}. Use fewer or shorter ships."
            )

    @property
    def cells(self) -> int:
        """The number of cells. Cell `x + width * y` is at (x, y); (0, 0) is the bottom left."""
        return self.width * self.height

    @property
    def turn_cap(self) -> int:
        """Where a game is stopped. Only a player that repeats shots gets this far."""
        return 10 * self.cells

    @property
    def symbols(self) -> str:
        """Each ship's letter in map files: the contest's for its fleet, or else A, B, C..."""
        return "CBcSD" if self.fleet == CONTEST_FLEET else LETTERS[: len(self.fleet)]

    def names_ship(self, result: int) -> bool:
        """Whether this result comes with its ship's index in the fleet."""
        return result >= HIT if self.sinks == "hits" else result == SINK and self.sinks == "named"

    def cell(self, x: int, y: int) -> int:
        """The number of the cell at (x, y), which must be on the board."""
        if not (is_whole(x) and is_whole(y)):
            raise BattleshipError(f"A shot is two whole numbers, not ({x!r}, {y!r}).")
        if not (0 <= x < self.width and 0 <= y < self.height):
            raise BattleshipError(f"({x}, {y}) is off the {self.width}x{self.height} board.")
        return int(x) + self.width * int(y)

    def overrides(self, base: "Rules") -> list[str]:
        """The command-line overrides that turn `base` into these rules."""
        values = {f.name: getattr(self, f.name) for f in fields(self)}
        return [
            f"env.{name}={list(value) if name == 'fleet' else value}".replace(" ", "").lower()
            for name, value in values.items()
            if value != getattr(base, name)
        ]


CONTEST = Rules()
PRESETS = {
    "contest": CONTEST,
    "named": Rules(sinks="named", placement="uniform"),
    "hasbro": Rules(sinks="hits"),
    "sea-battle": Rules(fleet=(4, 3, 3, 2, 2, 2, 1, 1, 1, 1), touching=False),
    "natural": Rules(fleet=(3, 2, 1), touching=False),
    "small": Rules(6, 6, (4, 3, 2)),
    # Benchmarks of memory. `benchmark_return` gives their own scores.
    "popgym-easy": Rules(8, 8, (4, 3, 3, 2), sinks="silent"),
    "popgym-medium": Rules(10, 10, (4, 3, 3, 2), sinks="silent"),
    "popgym-hard": Rules(12, 12, (4, 3, 3, 2), sinks="silent"),
    "pobax": Rules(10, 10, (5, 4, 3, 2), sinks="silent"),
}

RulesLike = Rules | str | Mapping[str, Any]


def as_rules(rules: RulesLike) -> Rules:
    """Rules from a preset's name, or from the fields that differ from the contest's."""
    if isinstance(rules, Rules):
        return rules
    if isinstance(rules, Mapping):
        names = [field.name for field in fields(Rules)]
        if strange := [key for key in rules if key not in names]:
            raise unknown("rule", strange[0], names)
        return Rules(**rules)
    if not isinstance(rules, str) or rules not in PRESETS:
        raise unknown("rules", f"{rules!s:.60}", PRESETS)
    return PRESETS[rules]
