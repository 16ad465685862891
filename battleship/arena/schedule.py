"""Cutting players' games into chunks of a fixed size, so that any workers give the same games."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from joblib import cpu_count

from battleship.arena.chunks import Chunk, Record, Settings, play_chunk
from battleship.arena.journal import Journal
from battleship.arena.mapsets import MapSet
from battleship.game.placers import generate_maps
from battleship.game.strategy import Maker
from battleship.support.console import Progress
from battleship.support.errors import warn
from battleship.support.sharing import Task, early_start, share_out
from battleship.support.workers import run_on_ray

if TYPE_CHECKING:
    from battleship.luck import Value

__all__ = ["Entry", "Record", "Settings", "play_entries", "workers_ready"]

FEW_MAPS = 20  # played sooner than workers would start
NETWORK_SECONDS = 4.0  # what loading torch costs a worker, where this process has it already


@dataclass(frozen=True)
class Entry:
    """A player and the maps that it is to play."""

    name: str
    make: Maker
    map_sets: Sequence[MapSet]


def _prepare(modules: Sequence[str]) -> None:
    generate_maps(1)  # the first kernel of a process takes long to load
    for module in modules:
        import_module(module)


def workers_ready(settings: Settings, networks: str | None = None) -> AbstractContextManager[None]:
    """Start the workers now, for games that are played later in the block.

    They load while this process reads maps and checkpoints. `networks` names the module that plays
    those, if there are any.
    """
    workers = (settings.workers or cpu_count()) if settings.backend == "local" else 1
    modules = [networks] if networks else []
    return early_start(workers, _prepare, modules, NETWORK_SECONDS if networks else 0.0)


def _value(entries: Sequence[Entry], progress: Progress | None) -> "Value | None":
    from battleship.luck import Unavailable, value_for  # compiled code that few runs need

    with suppress(Unavailable):
        return value_for(entries[0].map_sets[0].boards[0].rules, progress)
    return None


def _entry_fee(chunk: Chunk) -> float:
    if not chunk.travels:
        return float("inf")
    return NETWORK_SECONDS if getattr(chunk.make, "kind", "") in ("checkpoint", "sb3") else 0.0


def _on_ray(
    chunks: dict[int, Chunk], wanted: Callable[[int], bool]
) -> Generator[tuple[int, Record], None, None]:
    sent: deque[int] = deque()

    def travelling() -> Iterator[Chunk]:
        for index, chunk in chunks.items():
            if chunk.travels and wanted(index):
                sent.append(index)
                yield chunk

    for part in run_on_ray(play_chunk, travelling()):
        yield sent.popleft(), part
    for index, chunk in chunks.items():
        if not chunk.travels and wanted(index):
            yield index, play_chunk(chunk)


def _play(
    chunks: dict[int, Chunk], settings: Settings, wanted: Callable[[int], bool]
) -> Generator[tuple[int, Record], None, None]:
    """Each wanted chunk's number and games, in any order."""
    if settings.backend == "ray":
        return _on_ray(chunks, wanted)
    players = {chunk.name for chunk in chunks.values()}
    few = sum(len(chunk.boards) for chunk in chunks.values()) <= FEW_MAPS * len(players)
    tasks = [Task(index, chunk, chunk.name, _entry_fee(chunk)) for index, chunk in chunks.items()]
    return share_out(play_chunk, tasks, settings.workers or (1 if few else cpu_count()), wanted)


def play_entries(
    entries: Sequence[Entry], settings: Settings, progress: Progress | None = None
) -> list[Record]:
    """Play every entry's maps, on all cores unless the settings say otherwise."""
    value = _value(entries, progress) if settings.adjust and entries else None
    records = [Record(e.name, sha256=getattr(e.make, "sha256", None)) for e in entries]
    size = settings.chunk_size
    work = [
        (seat, Chunk(entry.name, entry.make, maps.boards[at : at + size], at, settings, value))
        for seat, entry in enumerate(entries)
        for maps in entry.map_sets
        for at in range(0, len(maps.boards), size)
    ]
    last_wanted = [len(work)] * len(entries)  # lowered when the referee gives up on a player
    with Journal(settings.journal) as journal:
        parts = {i: part for i, (_, chunk) in enumerate(work) if (part := journal.find(chunk))}
        done = sum(len(part.games) for part in parts.values())
        total = sum(len(chunk.boards) for _, chunk in work)
        if done:
            warn(f"Going on from an interrupted evaluation: {done:,} of {total:,} games are kept.")
        left = {index: chunk for index, (_, chunk) in enumerate(work) if index not in parts}
        with closing(_play(left, settings, lambda i: i <= last_wanted[work[i][0]])) as played:
            for index, part in played:
                (seat, chunk), parts[index] = work[index], part
                if part.given_up:
                    last_wanted[seat] = min(last_wanted[seat], index)
                else:
                    journal.add(chunk, part)
                done += len(part.games)
                if progress:
                    progress(chunk.name, done, total)
    for index, (seat, chunk) in enumerate(work):
        # A chunk that started before we gave up is dropped too: one worker would not have run it.
        forfeit = records[seat].given_up
        part = chunk.record([forfeit] * len(chunk.boards)) if forfeit else parts[index]
        records[seat].extend(part)
    return records
