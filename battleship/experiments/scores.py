"""Scoring a checkpoint of each run, and some baselines, on the same fresh maps, once."""

import io
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from battleship import luck
from battleship.arena.referee import play_games
from battleship.game.benchmark_returns import benchmark_return
from battleship.game.placers import generate_maps
from battleship.game.rules import Rules
from battleship.players.recipes import Recipe
from battleship.support.errors import BattleshipError
from battleship.support.files import write_atomically
from battleship.support.seeds import derive_seed
from battleship.support.version import VERSION

# `score` is the luck-adjusted turns, or else the plain ones. `return` is a benchmark's, or NaN.
GAME = np.dtype([("turns", "i4"), ("finished", "?"), ("score", "f8"), ("return", "f8")])
GameRows = NDArray[np.void]

_maps = lru_cache(maxsize=4)(partial(generate_maps, stream="report"))


@dataclass(frozen=True)
class EvalSet:
    """The games that everyone in one table plays."""

    rules: Rules
    games: int
    seed: int = 0
    adjusted: bool = False  # whether the luck is taken out
    max_turns: int | None = None


def play_cached(cache: Path, entry: tuple[EvalSet, Recipe]) -> GameRows | str:
    """One row for each map, or why the player cannot play."""
    eval_set, recipe = entry
    try:
        recipe = recipe.snapshot()
        file = cache / f"{derive_seed(recipe.fingerprint, eval_set, VERSION):016x}.npz"
        with suppress(OSError, ValueError, EOFError, KeyError, BadZipFile), np.load(file) as stored:
            return stored["games"]
        recipe(eval_set.rules, eval_set.seed)
    except (BattleshipError, OSError) as error:
        return str(error).rstrip(".")
    maps = _maps(eval_set.games, eval_set.seed, eval_set.rules)
    games = play_games(recipe, maps, eval_set.seed, eval_set.max_turns)
    rows = np.array([(game.turns, game.finished, game.turns, 0) for game in games], dtype=GAME)
    rows["return"] = list(map(benchmark_return, maps, (game.cells for game in games)))
    if eval_set.adjusted:
        rows["score"] = luck.adjusted_turns(
            luck.value_for(eval_set.rules), maps, games, eval_set.seed
        )
    np.savez(data := io.BytesIO(), games=rows)  # unlike a bare array, it has a checksum
    with suppress(BattleshipError):  # a read-only sweep is only slower
        write_atomically(file, data.getvalue())
    return rows
