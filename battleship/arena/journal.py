"""Finished games, kept on disk until the results are, so that an evaluation can go on.

Each line of the file holds one chunk: a key, a checksum and JSON. The key is a hash of all that
the games depend on, so a line for anything else is never found.
"""

import hashlib
import json
import os
import shutil
import sys
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.machinery import PathFinder
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from battleship.arena.chunks import Chunk, Record
from battleship.arena.explain import SHOT
from battleship.arena.referee import Game
from battleship.game.dealing import to_grids
from battleship.support.code import source_of
from battleship.support.errors import warn

JOURNAL_FILE = ".journal"
PAUSE = 1.0  # seconds between writes, so that a quick evaluation makes none
SOURCES = (".py", ".js", ".mjs", ".cjs", ".rb", ".sh")


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def _contents(files: Iterable[Path]) -> list[tuple[str, str]]:
    found = []
    for file in sorted(set(files)):
        if os.path.isfile(file):  # noqa: PTH113 - Path.is_file raises on a long name
            with suppress(OSError), file.open("rb") as stream:
                found.append((str(file), hashlib.file_digest(stream, "sha256").hexdigest()))
    return found


def _files_behind(word: str, folder: Path) -> Iterator[Path]:
    """The file that a word names, and the sources beside it, which it may import."""
    file = folder / word.rpartition("=")[2]
    yield from (file, folder / word)
    if file.suffix in SOURCES:
        yield from file.parent.glob(f"*{file.suffix}")
    elif all(part.isidentifier() for part in word.split(".")):
        spec = PathFinder.find_spec(word.partition(".")[0], [str(folder), *sys.path])
        if spec and spec.submodule_search_locations:
            for place in spec.submodule_search_locations:
                yield from Path(place).rglob("*.py")
        elif spec and spec.origin:
            yield from Path(spec.origin).parent.glob("*.py")


def fingerprint(make: Any) -> str | None:
    """A hash of a player's recipe and its files. None for an object, whose state is unknown."""
    if getattr(make, "in_process", True):
        return None
    own = () if make.sha256 else make.words
    words = [*make.code.sources, *(map(source_of, own[1:]) if make.kind == "baseline" else own)]
    files = [file for word in words for file in _files_behind(word, make.folder)]
    if make.kind == "program":
        files.append(Path(shutil.which(make.words[0]) or make.words[0]))
    recipe = make.kind, make.words, str(make.folder), make.symmetry, make.timeout, make.sha256
    return _digest(recipe, _contents(files))


def _package() -> str:
    """A hash of this package's source. Its folders may be links."""
    folders = os.walk(Path(__file__).parents[1], followlinks=True)
    files = (Path(at, name) for at, _, names in folders for name in names if name.endswith(SOURCES))
    return _digest(_contents(files))


class Journal:
    """The journal in a folder. With no folder, it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._file = folder / JOURNAL_FILE if folder else None
        self._package = _package() if folder else ""
        self._players: dict[int, str | None] = {}
        self._stored: dict[str, str] = {}
        self._waiting: list[tuple[Chunk, Record]] = []
        self._began = self._written = monotonic()
        if self._file and os.path.isfile(self._file):  # noqa: PTH113 - never raises
            with suppress(OSError), self._file.open(encoding="ascii", errors="replace") as lines:
                for line in lines:
                    key, _, rest = line.rstrip().partition(" ")
                    checksum, _, text = rest.partition(" ")
                    if checksum == _digest(key, text):  # a crash may have cut the line short
                        self._stored[key] = text

    def _player(self, chunk: Chunk) -> str | None:
        if id(chunk.make) not in self._players:
            self._players[id(chunk.make)] = fingerprint(chunk.make) if self._file else None
        return self._players[id(chunk.make)]

    def _key(self, chunk: Chunk) -> str:
        settings = replace(chunk.settings, workers=None, backend="local", journal=None)
        weights = chunk.value.weights if chunk.value else {}
        arrays: list[np.ndarray] = [
            to_grids(chunk.boards),
            *(weights[name] for name in sorted(weights)),
        ]
        data = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
        rules = chunk.boards[0].rules
        return _digest(self._package, self._player(chunk), settings, rules, chunk.first, data)

    def find(self, chunk: Chunk) -> Record | None:
        """The chunk's games, if they were kept. The first call for a player reads its files."""
        if not (
            self._player(chunk) and self._stored and (text := self._stored.get(self._key(chunk)))
        ):
            return None
        games, shots, cpu_seconds, adjusted = json.loads(text)
        return Record(
            chunk.name,
            [Game(turns, won, array("H", cells), *rest) for turns, won, cells, *rest in games],
            [np.array([tuple(shot) for shot in game], dtype=SHOT) for game in shots],
            cpu_seconds,
            adjusted=adjusted,
        )

    def add(self, chunk: Chunk, record: Record) -> None:
        """Keep a chunk's games."""
        if self._player(chunk):
            self._waiting.append((chunk, record))
            if monotonic() - self._written > PAUSE:
                self.flush()

    def flush(self) -> None:
        """Write what is waiting. A failure costs the journal, and not the evaluation."""
        if not (self._file and self._waiting):
            return
        lines = []
        for chunk, record in self._waiting:
            games = [
                (g.turns, g.finished, list(g.cells), g.fault, g.output, g.seconds)
                for g in record.games
            ]
            shots = [game.tolist() for game in record.shots]
            data = games, shots, record.cpu_seconds, record.adjusted
            key, text = self._key(chunk), json.dumps(data, separators=(",", ":"))
            lines.append(f"\n{key} {_digest(key, text)} {text}")
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("a", encoding="ascii") as stream:
                stream.writelines(lines)
        except OSError as error:
            warn(f"Cannot write {self._file}: {error.strerror}. An interruption will lose games.")
            self._file = None
        self._waiting, self._written = [], monotonic()

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure or monotonic() - self._began > PAUSE:
            self.flush()
