"""Typed overrides and Python's keywords, sorted into words for Hydra and values for the config."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from battleship.compose.hydra_session import CONFIG_FOLDER
from battleship.envs.rewards import Reward
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path
from battleship.support.schema import flatten

Overrides = Mapping[str, Any] | Sequence[str] | None  # dotted keys, or words as they are typed

GROUPS = tuple(sorted({file.parent.name for file in CONFIG_FOLDER.glob("*/*.yaml")}))
# Hydra's grammar would reject `a=b/José (1)` and read `2026_01_01` as a number. So it never sees
# the groups, or these keys, whose values are paths and names, or lists of them.
TEXTS = {"out", "init", "resume", "maps", "placer", "player", "reference", "agent.teacher", "plot"}
TEXTS |= {"replay", "gif", "folder", "space", "hydra.run.dir", "hydra.sweep.dir"}
LISTS = {"code", "ckpt", "players", "names", "baselines", "labels", "columns", "hydra.searchpath"}
MANY_MAPS = ("evaluate", "duel", "play", "fit")  # in these commands, maps and placer are lists too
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


def _as_terms(reward: Any) -> Any:
    """A `Reward`, or a dict of terms, says where it differs from `hits`, as it does to the envs."""
    if isinstance(reward, Reward):
        reward = dict(asdict(reward).items() - asdict(Reward()).items())
    return {"name": "hits", **reward} if isinstance(reward, Mapping) else reward


def read_overrides(
    command: str, overrides: Overrides, keywords: Mapping[str, Any] | None = None
) -> tuple[list[str], dict[str, Any]]:
    """The words that are left to Hydra's grammar, and the other values by dotted key.

    A key's last value holds, and the `overrides` come after a function's `keywords`.
    """
    dotted, typed = (overrides, ()) if isinstance(overrides, Mapping) else ({}, overrides or ())
    typed = typed.split() if isinstance(typed, str) else typed
    lists = LISTS | {"maps", "placer"} if command in MANY_MAPS else LISTS
    given = {"env" if k == "rules" else k: v for k, v in {**(keywords or {}), **dotted}.items()}
    words, values = [], dict[str, Any]()
    for key, value in given.items():
        if key in lists:
            values[key] = value if isinstance(value, list | tuple | None) else [value]
        elif key not in map(key_of, typed):
            if key == "reward":
                value = _as_terms(value)
            value = asdict(value) if isinstance(value, Rules) else value
            for name, item in flatten({key: value}):
                group = name.removesuffix(".name")
                item = str(item) if isinstance(item, PurePath) else item
                values[group if group in GROUPS else name] = item
    for word in typed:
        key, (_, equals, text) = key_of(word), word.partition("=")
        if not equals and not key.startswith("~"):
            raise BattleshipError(
                f"Expected key=value, not '{word}'. Quote a value that has spaces; see --help."
            )
        values.pop(key, None)
        if key in (*GROUPS, *TEXTS, *lists):
            values[key] = _typed_value(key, text, key in lists)
        else:
            words.append(word)
    return words, values
