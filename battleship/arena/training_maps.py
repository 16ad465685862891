"""Recognising the maps that a checkpoint trained on. Its score there shows memory, not skill."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import scipy

from battleship.arena.mapsets import MapSet, map_fingerprints
from battleship.arena.spec import PlayerSpec
from battleship.game.board import Board
from battleship.game.dealing import deal_grids, to_grids
from battleship.game.mapfile import load_maps
from battleship.game.placers import generate_maps
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError
from battleship.support.importing import reference
from battleship.support.schema import parse
from battleship.support.seeds import random_state

DEALT = 20_000  # random maps, which show how often a training map comes up by chance
# Shared maps count if chance would give so many less often than this.
UNLIKELY_IN_A_FILE, UNLIKELY_IF_DEALT = 0.01, 1e-6


def _start_with_hash(boards: Sequence[Board], sha256: str | None) -> Sequence[Board]:
    """The first so many of these maps, if they are the file with that hash."""
    digest = hashlib.sha256()
    for count, grid in enumerate(to_grids(boards), start=1):
        digest.update(grid.tobytes())
        if digest.hexdigest() == sha256:
            return boards[:count]
    return []


def _by_config(metadata: dict[str, Any], path: Path, scored: Sequence[MapSet]) -> list[Board]:
    """The training maps of a checkpoint that doesn't list them, as far as its config shows."""
    config, found = metadata.get("config", {}), list[Board]()
    if not (config.get("frozen_map") or config.get("maps")):
        return []
    rules, placer = parse(Rules, metadata["rules"]), config.get("placer")
    file = config.get("maps") or (path if path.is_dir() else path.parent) / "frozen_map.json"
    stored: list[Board] = []
    with suppress(BattleshipError):  # the files that it names may be gone
        stored = load_maps(file, rules) if os.path.isfile(file) else []  # noqa: PTH113
    if config.get("maps"):
        for boards in filter(None, [stored, *(maps.boards for maps in scored)]):
            found += _start_with_hash(boards, metadata.get("sources", {}).get("maps"))
        return found
    if not reference(placer):  # a checkpoint cannot have code run
        with suppress(BattleshipError):
            return generate_maps(1, config["seed"], rules, "training", placer)
    return stored


def count_training_maps(spec: PlayerSpec, map_sets: Sequence[MapSet]) -> int:
    """How many of these maps a checkpoint trained on.

    On a small board, two independent sets of maps have some in common. Those bias no score, so a
    set counts only if it holds more training maps than chance would give.
    """
    metadata = spec.metadata
    known = set(metadata.get("training_maps") or ())
    if not known:
        boards = _by_config(metadata, Path(spec.words[0]), map_sets)
        if not boards:
            return 0
        for board in boards:
            known.update(map_fingerprints(to_grids([board]), board.rules))
    count = 0
    for maps in map_sets:
        rules = maps.boards[0].rules
        scored = map_fingerprints(to_grids(maps.boards), rules)
        if not (shared := known.intersection(scored)):
            continue
        dealt = map_fingerprints(deal_grids(DEALT, rules, random_state("overlap")), rules)
        by_chance, level = sum(each in known for each in dealt), UNLIKELY_IN_A_FILE
        if maps.dealt:  # fresh maps get the benefit of the doubt
            by_chance, level = min(by_chance + 1, DEALT), UNLIKELY_IF_DEALT
        if scipy.special.bdtrc(len(shared) - 1, len(set(scored)), by_chance / DEALT) < level:
            count += sum(each in known for each in scored)
    return count
