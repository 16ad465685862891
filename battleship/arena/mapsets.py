"""The maps of an evaluation: files, folders, patterns, the built-in maps and the contest's draw."""

import glob
import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from battleship.game.board import Board
from battleship.game.dealing import to_grids
from battleship.game.mapfile import load_maps
from battleship.game.placers import PlacerLike, as_placer, generate_maps
from battleship.game.rules import Rules
from battleship.game.spots import Grids
from battleship.support.errors import BattleshipError
from battleship.support.files import file_hash, user_path
from battleship.support.seeds import derive_seed


@dataclass(frozen=True)
class MapSet:
    """The maps of one file, or of one generated stream."""

    path: str
    sha256: str
    boards: Sequence[Board]
    placer: str | None = None  # the one that dealt them, unless it was the rules' own placement
    dealt: bool = False  # whether they were dealt afresh, and not given

    @classmethod
    def load(cls, file: Path, rules: Rules) -> "MapSet":
        """Read a map file."""
        boards = load_maps(file, rules)
        if not file.is_file():  # a pipe cannot be read twice
            return cls.of(file.as_posix(), boards)
        return cls(file.as_posix(), file_hash(file), boards)

    @classmethod
    def generate(
        cls,
        count: int,
        seed: int,
        rules: Rules,
        stream: str = "built-in",
        placer: PlacerLike = None,
    ) -> "MapSet":
        """Seeded maps from a stream that training never draws on."""
        dealer = as_placer(placer, rules)
        boards = generate_maps(count, seed, rules, stream, dealer)
        maps = cls.of(stream if placer is None else dealer.name, boards)
        return replace(maps, placer=None if dealer.is_default else dealer.name, dealt=True)

    @classmethod
    def of(cls, name: str, boards: Sequence[Board]) -> "MapSet":
        """Maps that have no file. The hash is that of their layouts."""
        return cls(name, hashlib.sha256(to_grids(boards).tobytes()).hexdigest(), boards)


def map_fingerprints(grids: Grids, rules: Rules) -> list[str]:
    """A short hash of each [map, cell] grid, whatever the numbering of its ships.

    Checkpoints store these, so the formula must never change.
    """
    renumbered = np.full(grids.shape, -1, dtype="<i2")  # a ship's number becomes its first cell
    for ship in range(len(rules.fleet)):
        cells = grids == ship
        np.copyto(renumbered, cells.argmax(axis=1, keepdims=True), where=cells)
    size = f"{rules.width}x{rules.height}".encode()
    return [hashlib.sha256(size + grid.tobytes()).hexdigest()[:16] for grid in renumbered]


def map_labels(map_sets: Sequence[MapSet]) -> list[tuple[str, int]]:
    """Each map's file and its number there, counted from 1."""
    return [(maps.path, index + 1) for maps in map_sets for index in range(len(maps.boards))]


class GameIndex(NamedTuple):
    """For each game of some map sets, numbers that count from 0."""

    sets: NDArray[np.int64]
    series: NDArray[np.int64]  # without series, each game is one
    places: NDArray[np.int64]  # within its series

    @classmethod
    def of(cls, map_sets: Sequence[MapSet], series: int | None) -> "GameIndex":
        """A series ends where its set does, so a set's last one may be short."""
        sizes = [len(maps.boards) for maps in map_sets]
        places = np.concatenate([np.arange(size) % (series or 1) for size in sizes])
        return cls(np.arange(len(sizes)).repeat(sizes), np.cumsum(places == 0) - 1, places)


def find_map_files(patterns: Sequence[str]) -> list[Path]:
    """The files behind paths, folders and glob patterns. A file named twice counts once."""
    files: dict[str, Path] = {}
    for pattern in patterns:
        if not pattern:
            raise BattleshipError("maps= is empty. Give a file, a folder or a pattern.")
        path = user_path(pattern)
        if os.path.lexists(path) or not re.search(r"[*?[]", pattern):
            matches = [path]
        else:
            found = glob.glob(str(path), recursive=True)  # noqa: PTH207 - it may be absolute
            matches = sorted(map(Path, found), key=_natural_order)
            if not matches:
                raise BattleshipError(f"No map file matches {path}.")
        for match in matches:
            for file in _files_in(match):
                files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def _files_in(path: Path) -> list[Path]:
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a long name
        return [path]
    files = [
        f for f in path.glob("[!.]*") if f.suffix.lower() in (".json", ".jsonl") and f.is_file()
    ]
    if not files:
        raise BattleshipError(f"The folder {path} holds no .json or .jsonl map files.")
    return sorted(files, key=_natural_order)


def _natural_order(path: Path) -> str:
    """Puts run2 before run10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix())


def roll_die(sides: int, seed: int) -> int:
    """The contest's draw: a number from 1 to `sides` that depends on the seed alone."""
    return derive_seed("draw", seed) % sides + 1
