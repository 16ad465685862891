"""Scoring a checkpoint of each run on the same fresh maps, once."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from importlib.metadata import version

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

from battleship.agents.catalog import find_checkpoint
from battleship.arena.referee import play_games
from battleship.game.dealing import generate_maps
from battleship.players import make_player
from battleship.study.runs import Run
from battleship.support.errors import BattleshipError
from battleship.support.files import write_atomically
from battleship.support.workers import run_locally

GAME = np.dtype([("turns", np.int32), ("finished", np.bool_)])
Played = NDArray[np.void]

_maps = lru_cache(maxsize=1)(partial(generate_maps, stream="report"))


def _score(run: Run, which: str, games: int, seed: int) -> Played | str:
    """One row for each map, or why the checkpoint cannot play."""
    try:
        checkpoint = find_checkpoint(run.folder / f"{which}.safetensors")
        key = hashlib.sha256(checkpoint.read_bytes())
        key.update(f"{games}/{seed}/{version('battleship-rl')}".encode())
        cached = run.folder.parent / ".scores" / f"{key.hexdigest()[:32]}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.load(cached)
        player = make_player(checkpoint, seed, run.rules)
    except (BattleshipError, OSError) as error:
        return str(error).rstrip(".")
    played = play_games(player, _maps(games, seed, run.rules), seed)
    rows = np.array([(game.turns, game.finished) for game in played], dtype=GAME)
    np.save(data := io.BytesIO(), rows)
    with suppress(BattleshipError):  # a read-only sweep is only slower
        write_atomically(cached, data.getvalue())
    return rows


def score_runs(
    runs: Sequence[Run], which: str, games: int, seed: int, workers: int | None = None
) -> Iterator[Played | str]:
    """The games of each run's `best` or `last`, in order. Equal rules give equal maps."""
    workers = max(min(workers or cpu_count(), len(runs)), 1)
    return run_locally(partial(_score, which=which, games=games, seed=seed), runs, workers)
