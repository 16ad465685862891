"""Observations: stacks of [y, x] planes, made from the public history and nothing else."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from battleship.envs.planes import OBSERVATIONS, Planes, Raw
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
        self._planes = self._draw.planes if isinstance(self._draw, Raw) and self._built_in else 0

    @property
    def planes(self) -> int:
        """The number of planes. A user's part is called to find out."""
        return self._planes or self.observe().shape[1]

    @property
    def space(self) -> "Box[Any]":
        """The space of one game's observation. A part may state its `low` and `high`."""
        rules, drawer = self.histories.rules, getattr(self._draw, "func", self._draw)
        low, high = getattr(drawer, "low", -np.inf), getattr(drawer, "high", np.inf)
        return Box(low, high, (self.planes, rules.height, rules.width), np.float32)

    def observe(self) -> Planes:
        """A new [game, plane, y, x] array."""
        if self._built_in:
            return self._draw(self.histories)
        given = self._base.observe() if self._base else self.histories
        with self.part.blamed():
            drawn = self._draw(given)
        planes = self.part.numbers(drawn, np.float32)
        games, rules = len(self.histories), self.histories.rules
        self._planes = self._planes or (planes.shape[1] if planes.ndim == 4 else 0)
        if not self._planes or planes.shape != (games, self._planes, rules.height, rules.width):
            count = self._planes or "planes"
            raise self.part.fault(
                f"returned the shape {planes.shape}, not [game, plane, y, x] = "
                f"({games}, {count}, {rules.height}, {rules.width})."
            )
        return planes


def observe(
    history: Iterable[Sequence[Any]], rules: RulesLike = CONTEST, obs: ObsLike = "raw"
) -> Planes:
    """What `Battleship-v0` shows after these shots, each `(x, y, result)` or a `Shot`."""
    return Observer(obs, Histories.of(history, as_rules(rules))).observe()[0]
