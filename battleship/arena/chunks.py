"""A chunk of one player's games: the unit of work, which is the same on any workers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import process_time
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from battleship.arena.explain import explain_games
from battleship.arena.referee import BATCH, NOT_PLAYED, Game, play_games
from battleship.game.board import Board
from battleship.game.rules import Rules
from battleship.game.strategy import Hosted, Maker

if TYPE_CHECKING:
    from battleship.luck import Value


@dataclass(frozen=True)
class Settings:
    """How games are played. `workers`, `backend` and `journal` change the speed alone."""

    seed: int = 0
    max_turns: int | None = None
    workers: int | None = None
    backend: Literal["local", "ray"] = "local"
    explain: bool = False
    adjust: bool = False  # also score with the luck taken out
    journal: Path | None = None  # a folder where finished games outlast an interruption
    series: int | None = None  # one instance of a player plays so many games in a row

    @property
    def chunk_size(self) -> int:
        """The most games in a chunk. No series is split."""
        series = self.series or 1
        return max(BATCH // series, 1) * series


@dataclass
class Record:
    """A player's games, in the order of its maps."""

    name: str
    games: list[Game] = field(default_factory=list)
    shots: list[NDArray[np.void]] = field(default_factory=list)  # from `explain_games`
    cpu_seconds: float = 0.0  # of the referee's process, so without a program's own
    sha256: str | None = None  # of the file that the player was made from, if its maker says
    adjusted: list[float] = field(default_factory=list)  # each game's turns less its luck, if any

    @property
    def turns(self) -> NDArray[np.int64]:
        return np.array([game.turns for game in self.games])

    @property
    def scores(self) -> NDArray[np.float64]:
        """The adjusted turns if there are any, or else the plain ones."""
        return np.array(self.adjusted or self.turns, dtype=np.float64)

    @property
    def given_up(self) -> Game | None:
        """What stands for each remaining game, once the referee has given up on the player."""
        last = self.games[-1] if self.games else None
        return last if last and (last.fault or "").startswith(NOT_PLAYED) else None

    def extend(self, part: "Record") -> None:
        """Add the games that come next."""
        self.games += part.games
        self.shots += part.shots
        self.adjusted += part.adjusted
        self.cpu_seconds += part.cpu_seconds


@dataclass(frozen=True)
class Chunk:
    """Some maps of one file, for one player."""

    name: str
    make: Maker
    boards: Sequence[Board]
    first: int  # the first map's index in its file
    settings: Settings
    value: "Value | None"  # to adjust the scores with

    @property
    def travels(self) -> bool:
        """A maker that holds the caller's own objects sets `in_process`, and plays right here."""
        return not getattr(self.make, "in_process", False)

    def record(self, games: list[Game], cpu_seconds: float = 0.0) -> Record:
        """These games on the chunk's maps, with whatever else the settings ask about them."""
        record = Record(self.name, games, cpu_seconds=cpu_seconds)
        if self.settings.explain:
            record.shots = explain_games(self.boards, games)
        if self.value:
            from battleship.luck import adjusted_turns  # compiled code that few runs need

            turns = adjusted_turns(self.value, self.boards, games, self.settings.seed, self.first)
            record.adjusted = turns.tolist()
        return record


_warm: set[tuple[str, Rules]] = set()


def play_chunk(chunk: Chunk) -> Record:
    """Play a chunk in this process."""
    rules, settings = chunk.boards[0].rules, chunk.settings
    if (chunk.name, rules) not in _warm and chunk.travels:
        # One game off the clock, so that compiling is not counted as thinking.
        _warm.add((chunk.name, rules))
        if not isinstance(player := chunk.make(rules, 0), Hosted):
            play_games(player, chunk.boards[:1], max_turns=rules.cells)
    start = process_time()
    games = play_games(
        chunk.make, chunk.boards, settings.seed, settings.max_turns, chunk.first, settings.series
    )
    return chunk.record(games, process_time() - start)
