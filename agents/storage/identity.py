"""When two stored configs describe the same training, whichever versions wrote them."""

import json
from collections.abc import Mapping
from dataclasses import MISSING, fields
from typing import Any

from battleship.agents.config import METHODS, TrainConfig, Validation
from battleship.support.seeds import derive_seed

# These say where, how fast and how closely watched a run trains, not what it learns.
INCIDENTAL = ("out", "resume", "threads", "device", "save_seconds", "validation.adjust")
# Release b2c9d4d put these defaults into its hashes. Every later default stays out.
ALWAYS = ("expected_hits", "agent.name")


def _significant(data: Mapping[str, Any], schema: Any, prefix: str = "") -> dict[str, Any]:
    kept = {key: value for key, value in data.items() if prefix + key not in INCIDENTAL}
    for field in fields(schema):
        default = field.default if field.default_factory is MISSING else field.default_factory()
        stored = [] if default == () else default  # JSON has no tuples
        if prefix + field.name in ALWAYS:
            kept.setdefault(field.name, default)
        elif field.name in kept and kept[field.name] in (default, stored):
            del kept[field.name]
    return kept


def identity(data: Mapping[str, Any]) -> dict[str, Any]:
    """A config without its incidental keys, and without added keys that are at their default."""
    kept = _significant(data, TrainConfig)
    if "validation" in kept:
        kept["validation"] = _significant(kept["validation"], Validation, "validation.")
    if method := METHODS.get(kept.get("agent", {}).get("name")):
        kept["agent"] = _significant(kept["agent"], method, "agent.")
    if kept.get("network", {}).get("name") in ("span", "line", "cnn", "mlp"):
        kept["network"] = {"heads": 1} | kept["network"]
        if not kept["network"].get("local"):
            kept["network"].pop("local", None)
    return kept


def mark(data: Mapping[str, Any]) -> str:
    """A short hash of a config's identity."""
    return f"{derive_seed(json.dumps(identity(data), sort_keys=True)) % 16**10:010x}"
