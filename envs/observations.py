"""Observations: [y, x] planes or a vector, made from the public history and nothing else."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from battleship.envs.planes import OBSERVATIONS, Planes
from battleship.game.histories import Histories
from battleship.game.rules import CONTEST, RulesLike, as_rules
from battleship.support.errors import unknown
from battleship.support.parts import Part, as_part

# A name, a function or a class; or a mapping with one of them as its `name`, beside the options.
ObsLike = str | Callable[..., Any] | Mapping[str, Any] | Part

BASE = "deduced"


class Observer:
    """Draws an observation of some games, and checks what a user's part returns.

    A part takes the planes of its `base`, unless its first parameter is called `histories`.
    """

    def __init__(self, obs: ObsLike, histories: Histories) -> None:
        part = as_part("obs", obs, OBSERVATIONS)
        options, rules = dict(part.options), histories.rules
        base = options.pop("base", BASE)
        self.part, self.histories = replace(part, options=options), histories
        self._draw = self.part.function(histories=histories, rules=rules)
        self._base: Observer | None = None
        if next(iter(inspect.signature(self._draw).parameters), None) != "histories":
            if not isinstance(base, str) or base not in OBSERVATIONS:
                raise unknown("obs.base", base, OBSERVATIONS)
            self._base = Observer(base, histories)
        self._built_in = part.target in OBSERVATIONS.values()
        self._shape: tuple[int, ...] = self._draw.shape if self._built_in else ()  # type: ignore[attr-defined]

    @property
    def shape(self) -> tuple[int, ...]:
        """One game's: (planes, height, width) or (inputs,). A user's part is called to find out."""
        return self._shape or self.observe().shape[1:]

    @property
    def space(self) -> "Box[Any]":
        """The space of one game's observation. A part may state its `low` and `high`."""
        drawer = getattr(self._draw, "func", self._draw)
        low, high = getattr(drawer, "low", -np.inf), getattr(drawer, "high", np.inf)
        return Box(low, high, self.shape, np.float32)

    def observe(self) -> Planes:
        """A new array: [game, plane, y, x] or [game, input]."""
        if self._built_in:
            return self._draw(self.histories)
        given = self._base.observe() if self._base else self.histories
        with self.part.blamed():
            drawn = self._draw(given)
        seen = self.part.numbers(drawn, np.float32)
        games, rules = len(self.histories), self.histories.rules
        fits = seen.ndim == 2 or seen.shape[2:] == (rules.height, rules.width)
        if not (fits and seen.size and len(seen) == games):
            raise self.part.fault(
                f"returned the shape {seen.shape}, not [game, plane, y, x] = ({games}, planes, "
                f"{rules.height}, {rules.width}) or [game, input] = ({games}, inputs)."
            )
        self._shape = self._shape or seen.shape[1:]
        if seen.shape[1:] != self._shape:
            raise self.part.fault(
                f"returned the shape {seen.shape}, after {(games, *self._shape)}. Keep to one."
            )
        return seen


def observe(
    history: Iterable[Sequence[Any]], rules: RulesLike = CONTEST, obs: ObsLike = "raw"
) -> Planes:
    """What `Battleship-v1` shows after these shots.

    Args:
        history: The shots in order, each `(x, y, result)` or a `Shot`.
        rules: A preset's name, a mapping or a `Rules`.
        obs: An observation's name, or a function or class of your own.

    Example:
        ```python
        planes = observe([(2, 0, Result.MISS), (3, 3, Result.HIT)], "small", "deduced")
        ```
    """
    return Observer(obs, Histories.of(history, as_rules(rules))).observe()[0]
