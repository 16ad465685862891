"""Turning plain data from outside into typed, frozen dataclasses."""

from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from battleship.support.errors import BattleshipError, unknown

T = TypeVar("T")


def _refuse_unknown_keys(schema: Any, data: Any, prefix: str) -> None:
    if isinstance(data, list | tuple):
        for item in data:
            _refuse_unknown_keys(schema, item, prefix)
    elif is_dataclass(schema) and isinstance(data, dict):
        hints, names = get_type_hints(schema), [field.name for field in fields(schema)]
        for key, value in data.items():
            if key not in names:
                raise unknown("key", f"{prefix}{key}", [prefix + name for name in names])
            _refuse_unknown_keys(hints[key], value, f"{prefix}{key}.")
    elif options := [option for option in get_args(schema) if is_dataclass(option)]:
        # In a union, the member is the one whose `name` the data carries.
        name = data.get("name") if isinstance(data, dict) else None
        for option in options:
            if len(options) == 1 or getattr(option, "name", None) == name:
                _refuse_unknown_keys(option, data, prefix)


def parse(schema: type[T], data: Any) -> T:
    """Build the dataclass `schema` from nested dicts, naming the first key that is wrong."""
    _refuse_unknown_keys(schema, data, "")
    try:
        return TypeAdapter(schema).validate_python(data)
    except ValidationError as failure:
        error = failure.errors()[0]
        cause = error.get("ctx", {}).get("error")
        if isinstance(cause, BattleshipError):
            raise cause from None
        # A union's tag shows up as a step of the path, although it is no key.
        path, level = [], data
        for step in error["loc"]:
            if not (isinstance(level, dict) and step not in level and step == level.get("name")):
                path.append(str(step))
                level = level.get(step) if isinstance(level, dict) else None
        shown = "" if error["type"] == "missing" else f", not {error['input']!r:.60}"
        raise BattleshipError(f"{'.'.join(path) or 'value'}: {error['msg']}{shown}.") from None
