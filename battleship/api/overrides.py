"""Typed overrides and Python's keywords, sorted into words for Hydra and values for the config."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from battleship.api.hydra_session import CONFIG_FOLDER
from battleship.envs.rewards import Reward
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path
from battleship.support.schema import flatten

Overrides = Mapping[str, Any] | Sequence[str] | None  # dotted keys, or words as they are typed

GROUPS = tuple(sorted({file.parent.name for file in CONFIG_FOLDER.glob("*/*.yaml")}))
HYDRA_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir")
_LIST_ITEM = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]*?))\s*(?:,|$)""")


def exists(text: str) -> bool:
    """Whether a file or folder has this very name. Nothing in it is then syntax."""
    return os.path.lexists(user_path(text))


def key_of(word: str) -> str:
    """The key that a typed override sets."""
    return word.partition("=")[0].lstrip("+")


def unquote(text: str) -> str:
    """Drop the quotes that a Hydra user would put around a path."""
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if quoted and not exists(text) else text


def _is_list(text: str) -> bool:
    return text.startswith("[") and text.endswith("]") and not exists(text)


def split_list(text: str) -> list[str]:
    """The items of `[a,b]`, or else the one item. Quotes protect commas in an item."""
    if not _is_list(text):
        return [unquote(text)]
    items = ("".join(match) for match in _LIST_ITEM.findall(text[1:-1]))
    return [item for item in items if item]


def _typed_value(key: str, text: str, listed: bool) -> Any:
    if listed:
        return [] if text == "null" else split_list(text)
    if _is_list(text) and key in GROUPS:
        return split_list(text)
    if _is_list(text) and "," in text:
        raise BattleshipError(f"{key} takes one value here, not the list {text}.")
    return None if text == "null" else unquote(text)


def read_overrides(
    overrides: Overrides,
    keywords: Mapping[str, Any] | None = None,
    texts: Collection[str] = (),
    lists: Collection[str] = (),
) -> tuple[list[str], dict[str, Any]]:
    """The words that are left to Hydra's grammar, and the other values by dotted key.

    That grammar would reject `a=b/José (1)` and read `2026_01_01` as a number. So it never sees the
    groups, the keys in `texts` or the items of the keys in `lists`. A key's last value holds.
    """
    dotted, typed = (overrides, ()) if isinstance(overrides, Mapping) else ({}, overrides or ())
    lists = (*lists, "hydra.searchpath")
    words, values = [], {}
    for key, value in {**(keywords or {}), **dotted}.items():
        if key in lists:
            many = isinstance(value, list | tuple | None)
            values[key] = value if many else [value]
            continue
        value = asdict(value) if isinstance(value, Reward) else value
        for name, item in flatten({"env" if key == "rules" else key: value}):
            group = name.removesuffix(".name")
            values[group if group in GROUPS else name] = (
                str(item) if isinstance(item, PurePath) else item
            )
    for word in typed.split() if isinstance(typed, str) else typed:
        key, (_, equals, text) = key_of(word), str(word).partition("=")
        if not equals and not key.startswith("~"):
            raise BattleshipError(
                f"Expected key=value, not '{word}'. Quote a value that has spaces; see --help."
            )
        values.pop(key, None)
        if key in (*GROUPS, *HYDRA_FOLDERS, *texts, *lists):
            values[key] = _typed_value(key, text, key in lists)
        else:
            words.append(word)
    return words, values
