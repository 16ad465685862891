"""A search space: the keys to tune, with the choices or the range of each."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from battleship.compose.overrides import GROUPS, TEXTS
from battleship.compose.yaml_files import read_keys
from battleship.support.errors import BattleshipError
from battleship.support.schema import flatten, parse

Params = dict[str, Any]  # a value for each of some keys


@dataclass(frozen=True)
class Range:
    """Whole numbers if all of these are, and real numbers otherwise."""

    low: int | float
    high: int | float
    log: bool = False
    step: int | float | None = None


def _as_typed(value: Any) -> str:
    """A choice in Hydra's grammar. Studies store this text."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_as_typed(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_as_typed, value)) + "]"
    return repr(value) if isinstance(value, str) else json.dumps(value)


def _distribution(key: str, spec: Any) -> Any:
    if isinstance(spec, list) and spec:
        plain = key in (*GROUPS, *TEXTS)
        return CategoricalDistribution(
            [str(value) if plain and value is not None else _as_typed(value) for value in spec]
        )
    if not isinstance(spec, dict):
        raise BattleshipError(f"Give {key} a list of choices, or {{low: A, high: B}}.")
    ends = parse(Range, asdict(Range(0, 0)) | spec if {"low", "high"} <= spec.keys() else spec, key)
    try:
        if all(isinstance(number, int) for number in (ends.low, ends.high, ends.step or 1)):
            return IntDistribution(int(ends.low), int(ends.high), ends.log, int(ends.step or 1))
        return FloatDistribution(ends.low, ends.high, ends.log, ends.step)
    except ValueError as error:
        raise BattleshipError(f"{key}: {error}") from None


def _extremes(distribution: Any) -> list[Any]:
    return list(getattr(distribution, "choices", None) or (distribution.low, distribution.high))


def first_params(space: Mapping[str, Any]) -> Params:
    """Each key's first choice, or the low end of its range."""
    return {key: _extremes(distribution)[0] for key, distribution in space.items()}


def _refusal(
    space: Mapping[str, Any], key: str, value: Any, check: Callable[[Params], object]
) -> BattleshipError | None:
    """Why `check` refuses this value alone, beside each other key's values, and beside them all."""
    others = [{k: v} for k in space if k != key for v in _extremes(space[k])]
    errors = []
    for params in ({}, *others, first_params(space)):
        try:
            check(params | {key: value})
        except BattleshipError as error:
            errors.append(error)
        else:
            return None
    return errors[0]


def read_space(file: Path, check: Callable[[Params], object]) -> dict[str, Any]:
    """Each key's distribution. Keys may be dotted or nested.

    `check` raises for settings that no run can have. A value that it never takes is refused.
    """
    specs: dict[str, Any] = {}
    for key, value in flatten(read_keys(file)):
        above, _, last = key.rpartition(".")
        if above and not isinstance(value, list):
            specs.setdefault(above, {})[last] = value
        else:
            specs[key] = value
    try:
        if not specs:
            raise BattleshipError("It names no key to tune.")
        space = {key: _distribution(key, spec) for key, spec in specs.items()}
    except BattleshipError as error:
        raise BattleshipError(f"{file}: {error}") from None
    for key, drawn in space.items():
        for value in _extremes(drawn):
            if refusal := _refusal(space, key, value, check):
                raise refusal
        # YAML reads 1e4 as a real number, but a key such as `steps` takes no fraction.
        if isinstance(drawn, FloatDistribution) and drawn.low < drawn.high:
            low, high, step = drawn.low, drawn.high, drawn.step or 1
            if low % 1 == high % 1 == step % 1 == 0 and _refusal(space, key, low + 0.5, check):
                space[key] = IntDistribution(int(low), int(high), drawn.log, int(step))
    return space
