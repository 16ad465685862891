"""Playing many players' games in chunks of a fixed size, so that any workers give the same."""

from array import array
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from time import process_time
from typing import TYPE_CHECKING, Any

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

from battleship.arena.explain import explain_game
from battleship.arena.journal import Journal, Section, needs_vouching
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import NOT_PLAYED, Game, Settings, each_game, play_games
from battleship.arena.spec import PlayerSpec, player_spec
from battleship.arena.training_maps import count_training_maps
from battleship.game.board import Board
from battleship.game.rules import Rules
from battleship.support.console import Progress
from battleship.support.errors import warn
from battleship.support.parts import summary
from battleship.support.workers import run_locally, run_on_ray

if TYPE_CHECKING:
    from battleship.luck import Value

FEW_MAPS = 20  # for each player: played sooner than workers would start
FEW_NETWORK_GAMES = 2000  # played sooner than workers would load torch, as this process has


@dataclass
class Record:
    """A player's games, in the order of its maps."""

    name: str
    games: list[Game] = field(default_factory=list)
    shots: list[NDArray[np.void]] = field(default_factory=list)  # from `explain_game`
    cpu_seconds: float = 0.0  # of the referee's process, so without a program's own
    sha256: str | None = None  # of a trained player's file
    adjusted: list[float] = field(default_factory=list)  # each game's turns less its luck, if any
    unadjusted: str | None = None  # why the luck could not be taken out
    fingerprint: str | None = None  # see `PlayerSpec`
    trained_on: int = 0  # how many of the maps it was trained on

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
    """The unit of work: some maps of one set, for one player."""

    number: int
    name: str
    spec: PlayerSpec
    boards: Sequence[Board]
    first: int  # the first map's index in its set
    settings: Settings
    games: Section  # of the journal
    adjusted: Section  # its one item is the list of their adjusted turns
    value: "Value | None" = None  # to adjust the scores and grade the shots with

    def keep(self, number: int, game: Game) -> None:
        """Write a game to the journal, unless the referee never let it begin."""
        if not (game.fault or "").startswith(NOT_PLAYED):
            rest = game.fault, game.output, game.seconds, game.wasted
            self.games.add(number, [game.turns, game.finished, list(game.cells), *rest])

    def record(self, games: list[Game], cpu_seconds: float = 0.0) -> Record:
        """These games on the chunk's maps, with whatever else the settings ask about them."""
        record, seed = Record(self.name, games, cpu_seconds=cpu_seconds), self.settings.seed
        numbered = list(enumerate(zip(self.boards, games, strict=True), start=self.first))
        try:
            if self.settings.explain:
                record.shots = [explain_game(*pair, self.value, seed, n) for n, pair in numbered]
            if self.settings.adjust and self.adjusted.kept:
                record.adjusted = self.adjusted.kept[0]
            elif self.settings.adjust and self.value:
                from battleship.luck import adjusted_turns  # compiled code that few runs need

                turns = adjusted_turns(self.value, self.boards, games, seed, self.first)
                record.adjusted = np.asarray_chkfinite(turns).tolist()
                self.adjusted.add(0, record.adjusted)
        except Exception as error:  # the plain scores are still worth having
            record.unadjusted = f"Taking the luck out failed with {summary(error)}."
            if self.settings.explain:
                record.shots = [explain_game(*pair) for _, pair in numbered]
        return record


# Told the player's name and the chunk's games so far. Workers lack it, and report whole chunks.
_on_game = ContextVar[Callable[[str, int], None] | None]("on_game", default=None)
_warm: set[tuple[str, Rules]] = set()


def play_chunk(chunk: Chunk) -> tuple[int, Record]:
    """Play, in this process, those games of a chunk that the journal lacks. Its number returns."""
    games = [
        Game(turns, won, array("H", cells), fault, output, seconds, tuple(wasted))
        for turns, won, cells, fault, output, seconds, wasted in chunk.games.kept
    ]
    spec, boards, rules = chunk.spec, chunk.boards[len(games) :], chunk.boards[0].rules
    ours = spec.kind in ("baseline", "checkpoint", "sb3")
    if boards and ours and (chunk.name, rules) not in _warm:
        # One game off the clock, so that compiling is not counted as thinking.
        _warm.add((chunk.name, rules))
        play_games(spec, boards[:1], max_turns=rules.cells)
    start = process_time()
    with closing(each_game(spec, boards, chunk.settings, chunk.first + len(games))) as played:
        for game in played:
            spec.refuse_edits(chunk.name)
            chunk.keep(len(games), game)
            games.append(game)
            if report := _on_game.get():
                report(chunk.name, len(games))
    return chunk.number, chunk.record(games, process_time() - start)


def _cut_into_chunks(
    specs: Mapping[str, PlayerSpec],
    maps: Mapping[str, Sequence[MapSet]],
    settings: Settings,
    journal: Journal,
) -> list[Chunk]:
    chunks: list[Chunk] = []
    how = settings.seed, settings.max_turns, settings.illegal, settings.game_timeout
    for name, spec in specs.items():
        user = name if needs_vouching(spec) else None
        who = user, spec.fingerprint, spec.timeout
        for index, each in enumerate(maps[name]):
            for first in range(0, len(each.boards), settings.chunk_size):
                boards = each.boards[first : first + settings.chunk_size]
                key = who, how, index, each.sha256, boards[0].rules, first
                # In a duel, only random maps are a player's alone. Others may yet meet the rest.
                secret = bool(each.placer or not each.dealt)
                games = journal.section(len(boards), settings.series, key, secret=secret, user=user)
                repeats = not (user or settings.game_timeout)  # so that its luck is the same too
                adjusted = journal.section(1, None, key, settings.series) if repeats else Section()
                chunks.append(
                    Chunk(len(chunks), name, spec, boards, first, settings, games, adjusted)
                )
    return chunks


def _play_chunks(
    chunks: Sequence[Chunk], settings: Settings, stopped: set[str]
) -> Generator[tuple[int, Record], None, None]:
    """Each player's chunks in order. None is begun once its player is in `stopped`."""
    left = {chunk.number: len(chunk.boards) - len(chunk.games.kept) for chunk in chunks}
    network_games = sum(left[chunk.number] for chunk in chunks if chunk.spec.read_weights)
    networks_stay = settings.backend == "local" and network_games <= FEW_NETWORK_GAMES

    def stays(chunk: Chunk) -> bool:
        if chunk.spec.in_process or (chunk.spec.read_weights and networks_stay):
            return True
        to_judge = settings.explain or (settings.adjust and not chunk.adjusted.kept)
        return not (left[chunk.number] or to_judge)

    here = (chunk for chunk in chunks if stays(chunk) and chunk.name not in stopped)
    anywhere = (chunk for chunk in chunks if not stays(chunk) and chunk.name not in stopped)
    if settings.backend == "ray":
        yield from map(play_chunk, here)
        sent = (replace(c, games=Section(kept=c.games.kept), adjusted=Section()) for c in anywhere)
        yield from run_on_ray(play_chunk, sent)
        return
    games = sum(len(chunk.boards) for chunk in chunks)
    few = games <= FEW_MAPS * len({chunk.name for chunk in chunks})
    useful = min(len(chunks), 1 + sum(not stays(chunk) for chunk in chunks))
    workers = min(settings.workers or (1 if few else cpu_count()), useful)
    yield from run_locally(play_chunk, anywhere, max(workers, 1), here)


def play_maps(
    players: Mapping[str, Any],
    maps: Sequence[MapSet] | Mapping[str, Sequence[MapSet]],
    settings: Settings,
    progress: Progress | None = None,
    journal: Journal | None = None,
) -> dict[str, Record]:
    """Let each named player play all the maps, or those under its name, on all cores.

    Games that the `journal` holds are not played again.
    """
    specs = {name: player_spec(player) for name, player in players.items()}
    maps = maps if isinstance(maps, Mapping) else dict.fromkeys(specs, maps)
    journal = journal or Journal()
    chunks = _cut_into_chunks(specs, maps, settings, journal)
    done, total = 0, sum(len(chunk.boards) for chunk in chunks)
    kept = sum(len(chunk.games.kept) for chunk in chunks)
    if kept and journal.mode != "cache":
        warn(f"Going on after an interruption: {kept:,} of {total:,} games are kept.")
    unadjusted = None
    if (settings.adjust or settings.explain) and chunks:
        from battleship.luck import Unavailable, value_for  # compiled code that few runs need

        try:
            value = value_for(chunks[0].boards[0].rules, progress)
            chunks = [replace(chunk, value=value) for chunk in chunks]
        except Unavailable as error:
            unadjusted = str(error)
    parts: dict[int, Record] = {}
    stopped: set[str] = set()
    with ExitStack() as stack:
        if progress:  # a slow player's chunk may take hours
            token = _on_game.set(lambda name, games: progress(name, done + games, total))
            stack.callback(_on_game.reset, token)
        for number, part in stack.enter_context(closing(_play_chunks(chunks, settings, stopped))):
            parts[number], chunk = part, chunks[number]
            if settings.backend == "ray" or not chunk.games.file:  # its worker could not keep them
                for index, game in enumerate(part.games if chunk.games.key else ()):
                    chunk.keep(index, game)
            if part.given_up:
                stopped.add(part.name)
            done += len(part.games)
            if progress:
                progress(part.name, done, total)
    records = {
        name: Record(
            name,
            sha256=spec.sha256,
            fingerprint=spec.fingerprint,
            unadjusted=unadjusted,
            trained_on=count_training_maps(spec, maps[name]),
        )
        for name, spec in specs.items()
    }
    for chunk in chunks:
        record = records[chunk.name]
        # A chunk that started before we gave up is dropped too: one worker would not have run it.
        if forfeit := record.given_up:
            record.extend(chunk.record([forfeit] * len(chunk.boards)))
        else:
            record.extend(parts[chunk.number])
    return records
