"""Cutting players' games into chunks of a fixed size, so that any workers give the same games."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import tee

from joblib import cpu_count

from battleship.arena.chunks import Chunk, Record, keep, on_game, play_chunk
from battleship.arena.journal import Journal
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import Settings
from battleship.game.strategy import Entrant, Maker
from battleship.support.console import Progress
from battleship.support.errors import warn
from battleship.support.workers import run_locally, run_on_ray, stop_workers

__all__ = ["Entry", "Record", "Settings", "play_entries", "workers_ready"]

FEW_MAPS = 20  # for each player: played sooner than workers would start
FEW_NETWORK_GAMES = 2000  # played sooner than workers would load torch, as this process has

Parts = Generator[tuple[int, Record], None, None]  # a seat, and the games of one of its chunks


@dataclass(frozen=True)
class Entry:
    """A player and the maps that it is to play."""

    name: str
    make: Maker
    map_sets: Sequence[MapSet]


@contextmanager
def workers_ready(settings: Settings, networks: str | None = None) -> Iterator[None]:
    """A block whose games share their workers, which start when needed and end with the block.

    The arguments make no difference.
    """
    try:
        yield
    finally:
        stop_workers()


def _chunks(seat: int, entry: Entry, settings: Settings, journal: Journal) -> Iterator[Chunk]:
    make = entry.make if isinstance(entry.make, Entrant) else Entrant(target=entry.make)
    player = entry.name, make.fingerprint, make.timeout
    how = settings.seed, settings.max_turns, settings.illegal, settings.game_timeout
    for number, maps in enumerate(entry.map_sets):
        where = number, maps.sha256, maps.boards[0].rules
        for at in range(0, len(maps.boards), settings.chunk_size):
            boards = maps.boards[at : at + settings.chunk_size]
            section = journal.section(len(boards), settings.series, player, how, where, at)
            yield Chunk(seat, entry.name, make, boards, at, settings, None, section)


def _say_what_is_kept(chunks: Sequence[Chunk]) -> None:
    if resumed := [chunk for chunk in chunks if chunk.journal.kept]:
        kept = sum(len(chunk.journal.kept) for chunk in resumed)
        total = sum(len(chunk.boards) for chunk in chunks)
        names = " and ".join(dict.fromkeys(chunk.name for chunk in resumed))
        warn(
            f"Going on after an interruption: {kept:,} of {total:,} games are kept. The source of "
            f"{names} looks unchanged. Any data, libraries and state are assumed unchanged too; if "
            f"they aren't, delete {resumed[0].journal.file}"
        )


def _on_ray(chunks: Iterable[Chunk], here: Iterable[Chunk]) -> Parts:
    """Other machines cannot write to our journal, so a chunk's games are kept on its return."""
    yield from map(play_chunk, here)
    outgoing, awaited = tee(chunks)
    sent = (replace(chunk, journal=replace(chunk.journal, file=None)) for chunk in outgoing)
    for (seat, part), chunk in zip(run_on_ray(play_chunk, sent), awaited, strict=True):
        for number, game in enumerate(part.games):
            keep(chunk.journal, number, game)
        yield seat, part


def _play(chunks: Sequence[Chunk], settings: Settings, stopped: set[int]) -> Parts:
    """Each player's chunks in order. None is begun once its seat is in `stopped`."""
    games = sum(len(chunk.boards) for chunk in chunks)
    network_games = sum(len(chunk.boards) for chunk in chunks if chunk.make.uses_torch)
    networks_stay = settings.backend == "local" and network_games <= FEW_NETWORK_GAMES

    def stays(chunk: Chunk) -> bool:
        return chunk.make.in_process or (chunk.make.uses_torch and networks_stay)

    here = (chunk for chunk in chunks if stays(chunk) and chunk.seat not in stopped)
    anywhere = (chunk for chunk in chunks if not stays(chunk) and chunk.seat not in stopped)
    if settings.backend == "ray":
        return _on_ray(anywhere, here)
    few = games <= FEW_MAPS * len({chunk.seat for chunk in chunks})
    useful = min(len(chunks), 1 + sum(not stays(chunk) for chunk in chunks))
    workers = min(settings.workers or (1 if few else cpu_count()), useful)
    return run_locally(play_chunk, anywhere, workers, here)


def play_entries(
    entries: Sequence[Entry], settings: Settings, progress: Progress | None = None
) -> list[Record]:
    """Play every entry's maps, on all cores unless the settings say otherwise."""
    journal = Journal(settings.journal)
    chunks = [
        c for seat, entry in enumerate(entries) for c in _chunks(seat, entry, settings, journal)
    ]
    _say_what_is_kept(chunks)
    unadjusted = None
    if settings.adjust and chunks:
        from battleship.luck import Unavailable, value_for  # compiled code that few runs need

        try:
            value = value_for(chunks[0].boards[0].rules, progress)
            chunks = [replace(chunk, value=value) for chunk in chunks]
        except Unavailable as error:
            unadjusted = str(error)
    parts = [deque[Record]() for _ in entries]
    stopped, done, total = set[int](), 0, sum(len(chunk.boards) for chunk in chunks)
    with ExitStack() as stack:
        if progress:  # a slow player's chunk may take hours
            token = on_game.set(lambda name, games: progress(name, done + games, total))
            stack.callback(on_game.reset, token)
        for seat, part in stack.enter_context(closing(_play(chunks, settings, stopped))):
            parts[seat].append(part)
            if part.given_up:
                stopped.add(seat)
            done += len(part.games)
            if progress:
                progress(part.name, done, total)
    records = [Record(entry.name, unadjusted=unadjusted) for entry in entries]
    for chunk in chunks:
        record = records[chunk.seat]
        record.sha256, record.fingerprint = chunk.make.sha256, chunk.make.fingerprint
        # A chunk that started before we gave up is dropped too: one worker would not have run it.
        if forfeit := record.given_up:
            record.extend(chunk.record([forfeit] * len(chunk.boards)))
        else:
            record.extend(parts[chunk.seat].popleft())
    return records
