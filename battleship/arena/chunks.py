"""A chunk of one player's games: the unit of work, which is the same on any workers."""

from array import array
from collections.abc import Callable, Sequence
from contextlib import closing
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import process_time
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from battleship.arena.explain import explain_games
from battleship.arena.journal import Section
from battleship.arena.referee import NOT_PLAYED, Game, Settings, each_game, play_games
from battleship.game.board import Board
from battleship.game.rules import Rules
from battleship.game.strategy import Entrant, Hosted
from battleship.support.errors import BattleshipError
from battleship.support.parts import summary

if TYPE_CHECKING:
    from battleship.luck import Value


@dataclass
class Record:
    """A player's games, in the order of its maps."""

    name: str
    games: list[Game] = field(default_factory=list)
    shots: list[NDArray[np.void]] = field(default_factory=list)  # from `explain_games`
    cpu_seconds: float = 0.0  # of the referee's process, so without a program's own
    sha256: str | None = None  # of a trained player's file
    adjusted: list[float] = field(default_factory=list)  # each game's turns less its luck, if any
    unadjusted: str | None = None  # why the luck could not be taken out
    fingerprint: str | None = None  # see `Entrant`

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
        self.unadjusted = self.unadjusted or part.unadjusted


@dataclass(frozen=True)
class Chunk:
    """Some maps of one file, for one player."""

    seat: int  # the player's number
    name: str
    make: Entrant
    boards: Sequence[Board]
    first: int  # the first map's index in its file
    settings: Settings
    value: "Value | None"  # to adjust the scores with
    journal: Section

    def record(self, games: list[Game], cpu_seconds: float = 0.0) -> Record:
        """These games on the chunk's maps, with whatever else the settings ask about them."""
        record = Record(self.name, games, cpu_seconds=cpu_seconds)
        if self.settings.explain:
            record.shots = explain_games(self.boards, games)
        if self.value:
            from battleship.luck import adjusted_turns  # compiled code that few runs need

            try:
                seed = self.settings.seed
                turns = adjusted_turns(self.value, self.boards, games, seed, self.first)
                record.adjusted = np.asarray_chkfinite(turns).tolist()
            except Exception as error:  # the plain scores are still worth having
                record.unadjusted = f"Taking the luck out failed with {summary(error)}."
        return record


def keep(journal: Section, number: int, game: Game) -> None:
    """Write a game to the journal, unless the referee never let it begin."""
    if not (game.fault or "").startswith(NOT_PLAYED):
        rest = game.fault, game.output, game.seconds, game.wasted
        journal.add(number, [game.turns, game.finished, list(game.cells), *rest])


def refuse_edits(name: str, make: Entrant) -> None:
    """Stop if a player's code has been saved since scoring began."""
    if file := make.changed_file():
        raise BattleshipError(
            f"{file} changed while {name} was playing, so its score could mix two versions. "
            "Undo the edit or start again. To edit meanwhile, score a copy of the folder."
        )


# Told the player's name and the chunk's games so far. Workers lack it, and report whole chunks.
on_game = ContextVar[Callable[[str, int], None] | None]("on_game", default=None)
_warm: set[tuple[str, Rules]] = set()


def play_chunk(chunk: Chunk) -> tuple[int, Record]:
    """Play, in this process, those games of a chunk that the journal lacks. Its seat comes back."""
    games = [
        Game(turns, won, array("H", cells), fault, output, seconds, tuple(wasted))
        for turns, won, cells, fault, output, seconds, wasted in chunk.journal.kept
    ]
    boards, rules, settings = chunk.boards[len(games) :], chunk.boards[0].rules, chunk.settings
    if boards and (chunk.name, rules) not in _warm and not chunk.make.in_process:
        # One game off the clock, so that compiling is not counted as thinking.
        _warm.add((chunk.name, rules))
        if not isinstance(player := chunk.make(rules, 0), Hosted):
            play_games(player, boards[:1], max_turns=rules.cells)
    start = process_time()
    with closing(each_game(chunk.make, boards, settings, chunk.first + len(games))) as played:
        for game in played:
            refuse_edits(chunk.name, chunk.make)
            keep(chunk.journal, len(games), game)
            games.append(game)
            if report := on_game.get():
                report(chunk.name, len(games))
    return chunk.seat, chunk.record(games, process_time() - start)
