"""Scoring the members of groups on the same fresh maps."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from joblib import cpu_count

from battleship import luck
from battleship.arena.referee import play_games
from battleship.experiments.comparison import GAME, Games
from battleship.game.benchmark_returns import benchmark_return
from battleship.game.placers import generate_maps
from battleship.game.rules import Rules
from battleship.players.recipes import Recipe
from battleship.support.errors import BattleshipError
from battleship.support.files import write_atomically
from battleship.support.seeds import derive_seed
from battleship.support.version import VERSION
from battleship.support.workers import run_locally

_maps = lru_cache(maxsize=4)(partial(generate_maps, stream="report"))


@dataclass(frozen=True)
class EvalSet:
    """The games that everyone in one table plays."""

    rules: Rules
    games: int
    seed: int
    adjusted: bool  # whether the luck is taken out


def _play(eval_set: EvalSet, entry: tuple[int, Recipe, Path | None]) -> tuple[int, Games]:
    seat, recipe, cache = entry
    file = None
    # What a user's player depends on cannot be known, so it always plays.
    if cache and recipe.kind in ("baseline", "checkpoint") and not recipe.in_process:
        file = cache / f"{derive_seed(recipe.fingerprint, eval_set, VERSION):016x}.npz"
        with suppress(OSError, ValueError, EOFError, KeyError, BadZipFile), np.load(file) as stored:
            return seat, stored["games"]
    maps = _maps(eval_set.games, eval_set.seed, eval_set.rules)
    games = play_games(recipe, maps, eval_set.seed)
    rows = np.array([(game.turns, game.finished, game.turns, 0) for game in games], dtype=GAME)
    rows["return"] = list(map(benchmark_return, maps, (game.cells for game in games)))
    if eval_set.adjusted:
        value = luck.value_for(eval_set.rules)
        rows["score"] = luck.adjusted_turns(value, maps, games, eval_set.seed)
    if file:
        np.savez(data := io.BytesIO(), games=rows)  # unlike a bare array, it has a checksum
        with suppress(BattleshipError):  # a read-only sweep is only slower
            write_atomically(file, data.getvalue())
    return seat, rows


def play(
    eval_set: EvalSet, recipes: Sequence[Recipe], cache: Path | None, workers: int | None
) -> Iterator[tuple[int, Games]]:
    """Each player's place among `recipes`, with a row for each map."""
    entries = [(seat, recipe, cache) for seat, recipe in enumerate(recipes)]
    here = [entry for entry in entries if entry[1].in_process]
    anywhere = [entry for entry in entries if not entry[1].in_process]
    count = max(min(workers or cpu_count(), len(anywhere)), 1)
    return run_locally(partial(_play, eval_set), anywhere, count, here)
