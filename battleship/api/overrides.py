"""Overrides as they are typed, and Python's keywords, made fit for Hydra."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from hydra.core.override_parser.types import Quote, QuotedString

from battleship.game.rules import Rules, as_rules
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path
from battleship.support.schema import flatten

_LIST_ITEM = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]*?))\s*(?:,|$)""")


def _exists(text: str) -> bool:
    return os.path.lexists(user_path(text))


def unquote(text: str) -> str:
    """Drop the quotes that a Hydra user would put around a path."""
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if quoted and not _exists(text) else text


def split_list(text: str) -> list[str]:
    """`[a,b]` is a list, unless a file has that very name. Quotes protect commas in an item."""
    if not (text.startswith("[") and text.endswith("]")) or _exists(text):
        return [unquote(text)]
    items = ("".join(match) for match in _LIST_ITEM.findall(text[1:-1]))
    return [item for item in items if item]


def quote(text: str) -> str:
    """Text as a value that Hydra leaves exactly as it is."""
    literal = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)  # or OmegaConf would interpolate it
    return QuotedString(literal, Quote.single).with_quotes()


def protect(
    overrides: Sequence[str], texts: Collection[str] = (), lists: Collection[str] = ()
) -> list[str]:
    """Quote the values of the keys in `texts`, and each item for the keys in `lists`.

    Hydra's grammar would otherwise reject `a=b/José (1)` and read `2026_01_01` as a number.
    """
    protected = []
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals and not key.startswith("~"):
            raise BattleshipError(
                f"Expected key=value, not '{override}'. Quote a value that has spaces; see --help."
            )
        name = key.lstrip("+")
        if value != "null" and name in texts:
            override = f"{key}={quote(unquote(value))}"
        elif name in lists:
            items = [] if value == "null" else split_list(value)
            override = f"{key}=[{','.join(map(quote, items))}]"
        protected.append(override)
    return protected


def as_value(key: str, value: Any) -> str:
    """A Python value in Hydra's grammar."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, str | os.PathLike):
        return quote(os.fspath(value))
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{name}:{as_value(key, value[name])}" for name in value) + "}"
    if isinstance(value, list | tuple | range):
        return "[" + ",".join(as_value(key, item) for item in value) + "]"
    if value is None or isinstance(value, bool | int | float):
        return "null" if value is None else str(value).lower()
    raise BattleshipError(
        f"{key} takes numbers, text, and lists and dicts of them, not a {type(value).__name__}."
    )


@dataclass
class Keywords:
    """A function's keywords, as the overrides of its command."""

    groups: Collection[str]
    overrides: list[str] = field(default_factory=list)

    def add(self, key: str, value: Any) -> None:
        """A group takes a name, a dict of single settings, or both in one dict."""
        key = "env" if key == "rules" else key
        if key == "env" and isinstance(value, Rules):
            value = asdict(as_rules(value))
        if isinstance(value, Mapping):
            for name, item in flatten(value):
                self.add(key if name == "name" and key in self.groups else f"{key}.{name}", item)
        elif key in self.groups and isinstance(value, str | os.PathLike):
            self.overrides.append(f"{key}={os.fspath(value)}")
        elif key not in self.groups or value is not None:
            self.overrides.append(f"{key}={as_value(key, value)}")
