"""The one place that turns a name, a file or a function into a placer."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from battleship.game.board import Board
from battleship.game.dealing import to_boards
from battleship.game.placer import FunctionPlacer, Placer, Unweighted, Weighted
from battleship.game.placer_file import load_placer
from battleship.game.rules import CONTEST, Rules, RulesLike, as_rules, is_whole
from battleship.game.spots import Floats, spots
from battleship.support.errors import BattleshipError, unknown
from battleship.support.files import user_path
from battleship.support.importing import FORMS, reference
from battleship.support.parts import Part, name_of
from battleship.support.seeds import random_state

PlacerLike = Any  # a name, a saved placer's path, a function or a `Placer`; None is the rules' own

RIM_WEIGHT = 8.0
# A cell's log-weight, by its distances from the nearest edges. On the contest's board these give
# each cell the share that it had in about 56,800 games between people, as published at
# github.com/cliambrown/battleship-data (MIT licence).
PEOPLE = np.array(
    [
        [0.672, 0.195, 0.053, -0.012, 0.064],
        [0.195, 0.078, 0.013, 0.007, -0.067],
        [0.053, 0.013, -0.046, -0.105, -0.139],
        [-0.012, 0.007, -0.105, -0.121, -0.154],
        [0.064, -0.067, -0.139, -0.154, -0.114],
    ]
)


def _distances(rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    y, x = np.divmod(np.arange(rules.cells), rules.width)
    return np.minimum(x, rules.width - 1 - x), np.minimum(y, rules.height - 1 - y)


def _edges(rules: Rules) -> Floats:
    inland = np.append(np.minimum(*_distances(rules)) > 0, False)  # the padding -1 is last
    return np.where(inland[spots(rules).cells].any(axis=1), 1.0, RIM_WEIGHT)


def _people(rules: Rules) -> Floats:
    x, y = (distance.clip(max=len(PEOPLE) - 1) for distance in _distances(rules))
    return np.exp(np.append(PEOPLE[y, x], 0)[spots(rules).cells].sum(axis=1))


WEIGHTS = {"edges": _edges, "people": _people}
PLACERS = ("sequential", "uniform", *WEIGHTS)


@lru_cache(maxsize=64)
def _built_in(name: str, rules: Rules) -> Placer:
    return (
        Weighted(name, rules, WEIGHTS[name](rules)) if name in WEIGHTS else Unweighted(name, rules)
    )


@lru_cache(maxsize=16)
def _own(name: str, function: Callable[..., Any], rules: Rules) -> Placer:
    return FunctionPlacer(name, rules, Part("placer", name, function))


def anchored(name: str) -> str:
    """A placer's name that holds in any working folder."""
    file, title = reference(name) or (name, "")
    if name in PLACERS or not os.path.isfile(user_path(file)):  # noqa: PTH113 - never raises
        return name
    return f"{user_path(file).absolute()}:{title}" if title else str(user_path(file).absolute())


def as_placer(placer: PlacerLike, rules: Rules) -> Placer:
    """The placer for these rules."""
    if isinstance(placer, Placer):
        if replace(placer.rules, sinks=rules.sinks, placement=rules.placement) != rules:
            raise BattleshipError(f"The placer {placer.name} was made for other rules.")
        return placer if placer.rules == rules else replace(placer, rules=rules)
    if isinstance(placer, Part):
        return _own(placer.name, placer.target, rules)
    if callable(placer):
        return _own(name_of(placer), placer, rules)
    if not isinstance(placer, str | os.PathLike | None):
        raise BattleshipError(f"A placer is a name, a file or a function, not {placer!r:.60}.")
    name = rules.placement if placer is None else os.fspath(placer)
    if name in PLACERS:
        return _built_in(name, rules)
    if reference(name):
        return as_placer(Part.load("placer", name), rules)
    path = user_path(name)
    if name and (path.suffix or len(path.parts) > 1 or os.path.lexists(path)):
        return load_placer(path, rules)
    raise unknown("placer", name, [*PLACERS, "a saved placer", *FORMS])


def generate_maps(
    count: int,
    seed: int = 0,
    rules: RulesLike = CONTEST,
    stream: str = "maps",
    placer: PlacerLike = None,
) -> list[Board]:
    """Seeded random maps. Each `stream` is independent, and a longer list extends a shorter one.

    Without a `placer`, they are dealt by `rules.placement`.
    """
    if not is_whole(count) or count < 1:
        raise BattleshipError(f"The number of maps must be 1 or more, not {count!r}.")
    rules = as_rules(rules)
    return to_boards(as_placer(placer, rules).deal(count, random_state(stream, seed)), rules)
