"""Hydra's syntax for a sweep, such as `seed=0,1`, taken apart into single overrides."""

import math
import re
from collections.abc import Sequence
from itertools import islice

from hydra.core.override_parser.overrides_parser import OverridesParser

from battleship.compose.composing import PARTS, Composed, Lookup, compose, for_hydra
from battleship.compose.overrides import GROUPS, TEXTS, exists, key_of, read_overrides, split_list
from battleship.support.errors import BattleshipError
from battleship.support.importing import source_of

MAX_JOBS = 10_000


def _choices(word: str, parser: OverridesParser) -> list[str]:
    """`seed=0,1`, `seed=range(2)` or `reward=glob(*)` as single overrides."""
    (key, _, text), name = word.partition("="), key_of(word)
    if not text or name in ("code", "out") or name.startswith(("hydra", "~")):
        return [word]
    if name in TEXTS or (name in GROUPS and re.match(r"(?!\[).*([:/]|\.py|\.yaml)", text)):
        path = source_of(text) if name in PARTS else text
        whole = exists(path) or text.startswith("[")  # a file may have a comma in its name
        return [word] if whole else [f"{key}={value}" for value in split_list(f"[{text}]")]
    if not (parsed := parser.parse_overrides([word])[0]).is_sweep_override():
        return [word]
    if not parsed.is_discrete_sweep():
        raise BattleshipError(f"Give {key} a list of values, such as 0.1,0.5 or range(3).")
    values = islice(parsed.sweep_string_iterator(), MAX_JOBS + 1)
    return [f"{key}={text.lower() if text in ('True', 'False') else text}" for text in values]


def axes_of(overrides: Sequence[str], lookup: Lookup) -> list[list[str]]:
    """The choices for each key. As in a single run, a key's last value holds."""
    search = [word for word in overrides if key_of(word) == "hydra.searchpath"]
    with for_hydra(*read_overrides("train", search), lookup) as (session, _, _):
        parser = OverridesParser.create(session.loader)
        axes = list({key_of(word): _choices(word, parser) for word in overrides}.values())
    if not 1 <= math.prod(map(len, axes)) <= MAX_JOBS:
        raise BattleshipError(f"A sweep has from 1 to {MAX_JOBS:,} jobs. Check the lists.")
    return axes


def unswept(overrides: Sequence[str], lookup: Lookup) -> Composed:
    """The config without the keys that are swept. Hydra's own settings are read from it."""
    return compose("train", [one for one, *more in axes_of(overrides, lookup) if not more], lookup)
