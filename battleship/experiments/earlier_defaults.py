"""A sweep or a study that an earlier version began goes on with that version's defaults."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from battleship.agents.storage.identity import INCIDENTAL
from battleship.compose.composing import Composed, picks
from battleship.compose.hydra_session import CONFIG_FOLDER
from battleship.compose.overrides import GROUPS, key_of
from battleship.experiments.run_spec import spec_from_data
from battleship.support.errors import warn
from battleship.support.schema import flatten

# Stored text could name code, so of all text only these settings are taken over.
WORDS = ("optimiser", "critic")
NEVER = ("seed", "env", "more_envs", "reward", "own", "sources", *INCIDENTAL)


def _merged(
    today: Mapping[str, Any], earlier: Mapping[str, Any], kept: Sequence[str], above: str = "."
) -> dict[str, Any]:
    merged = dict(today)
    for key, value in today.items() if today.get("name") == earlier.get("name") else ():
        old = earlier.get(key)
        if isinstance(value, dict) and isinstance(old, dict):
            merged[key] = _merged(value, old, kept, f"{above}{key}.")
        elif any(f".{k}." in f"{path}." for path, _ in flatten({key: value}, above) for k in kept):
            continue
        elif key not in earlier:
            del merged[key]  # a key that was added since has a default that changes nothing
        elif old != value and (isinstance(old, int | float | None) or key in WORDS):
            merged[key] = old
    return merged


def with_earlier_defaults(
    composed: Composed, typed: Sequence[str], earlier: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """The composed data, with the values of the most alike of these stored configs.

    What the user typed or wrote in a file holds, as it may have been edited since.
    """
    data = composed.data()
    kept = [*NEVER, *(key for key in map(key_of, typed) if key not in GROUPS)]
    for content in composed.written:
        kept += dict(flatten(content))
        chosen = picks(content).get("experiment")
        earlier = () if (CONFIG_FOLDER / f"experiment/{chosen}.yaml").exists() else earlier
    if not earlier:
        return data
    today = asdict(spec_from_data(data).config)
    settings = dict(flatten(today))
    alike = max(earlier, key=lambda old: sum(settings.get(k) == v for k, v in flatten(old)))
    merged = _merged(today, alike, kept)
    if merged != today:
        warn("An earlier version began this folder, and its runs keep that version's defaults.")
    return merged | {"code": data["code"]}
