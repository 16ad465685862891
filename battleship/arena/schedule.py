"""Cutting players' games into chunks of a fixed size, so that any workers give the same games."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import process_time
from typing import Literal

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

from battleship.arena.explain import explain_games
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import BATCH, NOT_PLAYED, Game, play_games
from battleship.game.board import Board
from battleship.game.rules import Rules
from battleship.game.strategy import Hosted, Maker
from battleship.support.console import Progress
from battleship.support.workers import run_locally, run_on_ray

FEW_MAPS = 20  # played sooner than workers would start


@dataclass(frozen=True)
class Settings:
    """How games are played. `workers` and `backend` change the speed alone."""

    seed: int = 0
    max_turns: int | None = None
    workers: int | None = None
    backend: Literal["local", "ray"] = "local"
    explain: bool = False
    adjust: bool = False  # also score with the luck taken out
    journal: Path | None = None  # a folder where finished games outlast an interruption


@dataclass(frozen=True)
class Entry:
    """A player and the maps that it is to play."""

    name: str
    make: Maker
    map_sets: Sequence[MapSet]


@dataclass
class Record:
    """A player's games, in the order of its maps."""

    name: str
    games: list[Game] = field(default_factory=list)
    shots: list[NDArray[np.void]] = field(default_factory=list)  # from `explain_games`
    cpu_seconds: float = 0.0  # of the referee's process, so without a program's own
    sha256: str | None = None  # of the file that the player was made from, if its maker says

    @property
    def turns(self) -> NDArray[np.int64]:
        return np.array([game.turns for game in self.games])

    @property
    def given_up(self) -> Game | None:
        """What stands for each remaining game, once the referee has given up on the player."""
        last = self.games[-1] if self.games else None
        return last if last and (last.fault or "").startswith(NOT_PLAYED) else None


@dataclass(frozen=True)
class _Chunk:
    name: str
    make: Maker
    boards: Sequence[Board]
    first: int  # the first map's index in its file
    settings: Settings


_warm: set[tuple[str, Rules]] = set()


def _play_chunk(chunk: _Chunk | None) -> Record | None:
    if chunk is None:
        return None
    rules, settings = chunk.boards[0].rules, chunk.settings
    if (chunk.name, rules) not in _warm and _travels(chunk):
        # One game off the clock, so that compiling is not counted as thinking.
        _warm.add((chunk.name, rules))
        if not isinstance(player := chunk.make(rules, 0), Hosted):
            play_games(player, chunk.boards[:1], max_turns=rules.cells)
    start = process_time()
    games = play_games(chunk.make, chunk.boards, settings.seed, settings.max_turns, chunk.first)
    cpu_seconds = process_time() - start
    shots = explain_games(chunk.boards, games) if settings.explain else []
    return Record(chunk.name, games, shots, cpu_seconds)


def _travels(chunk: _Chunk) -> bool:
    """A maker that holds the caller's own objects sets `in_process`, and plays right here."""
    return not getattr(chunk.make, "in_process", False)


def play_entries(
    entries: Sequence[Entry], settings: Settings, progress: Progress | None = None
) -> list[Record]:
    """Play every entry's maps, on all cores unless the settings say otherwise."""
    records = [Record(e.name, sha256=getattr(e.make, "sha256", None)) for e in entries]
    work = [
        (record, _Chunk(entry.name, entry.make, maps.boards[at : at + BATCH], at, settings))
        for entry, record in zip(entries, records, strict=True)
        for maps in entry.map_sets
        for at in range(0, len(maps.boards), BATCH)
    ]
    done, total = 0, sum(len(chunk.boards) for _, chunk in work)
    tasks = (None if record.given_up else chunk for record, chunk in work if _travels(chunk))
    travelling = sum(_travels(chunk) for _, chunk in work)
    parts: Iterator[Record | None]
    if settings.backend == "ray":
        parts = run_on_ray(_play_chunk, tasks)
    else:
        workers = settings.workers or (cpu_count() if total > FEW_MAPS * len(entries) else 1)
        parts = run_locally(_play_chunk, tasks, max(min(workers, travelling), 1))
    for record, chunk in work:
        part = next(parts) if _travels(chunk) else _play_chunk(chunk)
        # A chunk that started before we gave up is dropped too: one worker would not have run it.
        if forfeit := record.given_up:
            games = [forfeit] * len(chunk.boards)
            shots = explain_games(chunk.boards, games) if settings.explain else []
            part = Record(record.name, games, shots)
        assert part is not None
        record.games += part.games
        record.shots += part.shots
        record.cpu_seconds += part.cpu_seconds
        done += len(chunk.boards)
        if progress:
            progress(record.name, done, total)
    next(parts, None)  # lets the pool end
    return records
