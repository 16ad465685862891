"""Saved placers: JSON that holds weights and no code. docs/opponents.md describes it."""

import json
import os
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from battleship.game.placer import Weighted
from battleship.game.rules import CONTEST, Rules
from battleship.game.spots import Floats, spots
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path, write_atomically
from battleship.support.formats import VERSIONS
from battleship.support.schema import parse

MAX_BYTES = 2**22


@dataclass(frozen=True)
class Lines:
    """One length's weights, indexed [y][x] by a ship's lowest, leftmost cell."""

    horizontal: list[list[float]]
    vertical: list[list[float]]


@dataclass(frozen=True)
class Stored:
    format_version: int
    rules: Rules
    weights: dict[int, Lines]  # by length
    contact: float = 1.0
    origin: str = ""  # a note for people


def _shapes(rules: Rules, length: int) -> tuple[tuple[int, int], tuple[int, int]]:
    across, up = max(rules.width - length + 1, 0), max(rules.height - length + 1, 0)
    return (rules.height, across), (up * (length > 1), rules.width)


def save_placer(path: str | os.PathLike[str], placer: Weighted, origin: str = "") -> None:
    """Write a placer, with a note of where it comes from."""
    rules, table, weights = placer.rules, spots(placer.rules), {}
    rounded = np.array([float(f"{weight:.5g}") for weight in placer.weights])
    for length, part in zip(table.lengths, np.split(rounded, table.starts[1:-1]), strict=True):
        lying, upright = _shapes(rules, length)
        rows, columns = np.split(part, [lying[0] * lying[1]])
        weights[int(length)] = {
            "horizontal": rows.reshape(lying).tolist(),
            "vertical": columns.reshape(upright[::-1]).T.tolist(),
        }
    document = {
        "format_version": VERSIONS["placer"],
        "origin": origin,
        "rules": {key: getattr(rules, key) for key in ("width", "height", "fleet", "touching")},
        "contact": placer.contact,
        "weights": weights,
    }
    text = json.dumps(document, indent=1)
    one_line_a_row = re.sub(r"\[\n[-+.,e\d\s]+\]", lambda row: "".join(row[0].split()), text)
    write_atomically(user_path(path), f"{one_line_a_row}\n".encode())


def load_placer(path: str | os.PathLike[str], rules: Rules) -> Weighted:
    """Read a placer that was saved for this board and fleet."""
    file = user_path(path)
    try:
        with file.open("rb") as stream:
            return _decode(stream.read(MAX_BYTES), file.as_posix(), rules)
    except OSError as error:
        raise BattleshipError(f"Cannot read the placer {file}: {error.strerror}.") from None


@lru_cache(maxsize=16)  # a player with a prior is made anew for every game
def _decode(data: bytes, name: str, rules: Rules) -> Weighted:
    stored = _stored(data, name)
    made_for = stored.rules
    shape = made_for.width, made_for.height, sorted(made_for.fleet), made_for.touching
    if shape != (rules.width, rules.height, sorted(rules.fleet), rules.touching):
        cure = " ".join(made_for.overrides(CONTEST)) or "env=contest"
        raise BattleshipError(f"The placer {name} was made for other rules. Use it with: {cure}")
    parts = [_flat(stored, int(length), name) for length in spots(rules).lengths]
    return Weighted(name, rules, np.concatenate(parts), stored.contact)


def _stored(data: bytes, name: str) -> Stored:
    cure = "`battleship fit` makes a placer from a map file."
    if data.lstrip().startswith(b"["):
        raise BattleshipError(f"{name} looks like a map file, not a placer. {cure}")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BattleshipError(f"The placer {name} is damaged: it is not JSON ({error}).") from None
    version = document.get("format_version") if isinstance(document, dict) else None
    if type(version) is int and version > VERSIONS["placer"]:
        raise BattleshipError(
            f"The placer {name} has the newer format {version}, and this version reads up to "
            f"{VERSIONS['placer']}. Upgrade battleship-rl."
        )
    if version != VERSIONS["placer"] or "weights" not in document:
        raise BattleshipError(f"{name} is no placer: it lacks a format_version or weights. {cure}")
    try:
        return parse(Stored, document)
    except BattleshipError as error:
        raise BattleshipError(f"The placer {name} is damaged. {error}") from None


def _flat(stored: Stored, length: int, name: str) -> Floats:
    lines, parts = stored.weights.get(length, Lines([], [])), []
    for way, shape in zip(("horizontal", "vertical"), _shapes(stored.rules, length), strict=True):
        rows = getattr(lines, way)
        if [len(row) for row in rows] != [shape[1]] * shape[0]:
            raise BattleshipError(
                f"The placer {name} is damaged: weights.{length}.{way} must have {shape[0]} rows "
                f"of {shape[1]} numbers."
            )
        parts.append(np.ravel(rows, "C" if way == "horizontal" else "F"))
    return np.concatenate(parts)
