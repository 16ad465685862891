"""Turning plain data from outside into typed, frozen dataclasses, and back."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from battleship.support.errors import BattleshipError, UnknownKey, unknown

T = TypeVar("T")


@cache
def _adapter(schema: Any) -> TypeAdapter[Any]:
    return TypeAdapter(schema)


def parse(schema: type[T], data: Any, key: str = "") -> T:
    """Build `schema` from nested dicts, naming the first key that is wrong. `key` names `data`."""
    path = [key] if key else []
    try:
        parsed = _adapter(schema).validate_python(data, extra="forbid")  # type: ignore[arg-type]
    except ValidationError as failure:
        raise _first_error(failure, data, path) from None
    _refuse_booleans(data, parsed, path)
    return parsed


def _first_error(failure: ValidationError, data: Any, path: list[str]) -> BattleshipError:
    errors = failure.errors()
    strays = [error for error in errors if error["type"] == "unexpected_keyword_argument"]
    error = (strays or errors)[0]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, BattleshipError):
        return cause
    above = level = data
    for step in error["loc"]:
        # A union's tag shows up as a step of the path, although it is no key.
        if not (isinstance(level, dict) and step not in level and step == level.get("name")):
            path = [*path, str(step)]
            above, level = level, level.get(step) if isinstance(level, dict) else None
    if strays:
        missing = [e["loc"][-1] for e in errors if e["type"] == "missing"]
        wrong = [e["loc"][-1] for e in strays]
        known = [name for name in (*(above or ()), *missing) if name not in wrong]
        key, choices = ".".join(path), [".".join([*path[:-1], str(k)]) for k in known]
        return UnknownKey(unknown("key", key, choices), key)
    shown = "" if error["type"] == "missing" else f", not {error['input']!r:.60}"
    return BattleshipError(f"{'.'.join(path) or 'value'}: {error['msg']}{shown}.")


def _refuse_booleans(data: Any, parsed: Any, path: list[str]) -> None:
    """Pydantic either refuses 1e6 for a whole number, or takes true for 1. We want neither."""
    if isinstance(data, bool) and not isinstance(parsed, bool):
        raise BattleshipError(
            f"{'.'.join(path)}: Input should be a number, not {str(data).lower()}."
        )
    if isinstance(data, dict) and is_dataclass(parsed):
        for name in (field.name for field in fields(parsed) if field.name in data):
            _refuse_booleans(data[name], getattr(parsed, name), [*path, name])
    elif isinstance(data, list | tuple):
        for index, (item, result) in enumerate(zip(data, parsed, strict=True)):
            _refuse_booleans(item, result, [*path, str(index)])


def flatten(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value of nested dicts, with its dotted key."""
    for key, value in data.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
