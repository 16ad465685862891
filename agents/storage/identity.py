"""When two stored configs describe the same training."""

import json
from collections.abc import Mapping
from typing import Any

from battleship.support.formats import upgrade
from battleship.support.seeds import derive_seed

# These say where, how fast and how closely watched a run trains, not what it learns.
INCIDENTAL = ("out", "resume", "threads", "device", "save_seconds", "validation.adjust")


def identity(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A stored config without its incidental keys, and without those that are not set."""
    config = upgrade("config", stored)
    kept = {k: v for k, v in config.items() if k not in INCIDENTAL and v not in (None, [], (), {})}
    del kept["format_version"]
    validation = kept.get("validation", {})
    kept["validation"] = {
        k: v for k, v in validation.items() if f"validation.{k}" not in INCIDENTAL
    }
    return kept


def mark(stored: Mapping[str, Any]) -> str:
    """A short hash of a config's identity."""
    return f"{derive_seed(json.dumps(identity(stored), sort_keys=True)) % 16**10:010x}"
