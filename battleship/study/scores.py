"""Scoring a checkpoint of each run, and some baselines, on the same fresh maps, once."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

from battleship import luck
from battleship.arena.referee import play_games
from battleship.game.placers import generate_maps
from battleship.game.rules import Rules
from battleship.players.recipes import Recipe
from battleship.support.errors import BattleshipError
from battleship.support.files import write_atomically
from battleship.support.seeds import derive_seed
from battleship.support.version import VERSION
from battleship.support.workers import run_locally

# `score` is the luck-adjusted turns, or else the plain ones.
GAME = np.dtype([("turns", np.int32), ("finished", np.bool_), ("score", np.float64)])
GameRows = NDArray[np.void]

_maps = lru_cache(maxsize=1)(partial(generate_maps, stream="report"))


@dataclass(frozen=True)
class Exam:
    """The games that everyone plays. Equal rules give equal maps."""

    games: int
    seed: int
    adjusted: frozenset[Rules]  # the rules under which the luck is taken out
    cache: Path

    def sit(self, entrant: tuple[Recipe, Rules]) -> GameRows | str:
        """One row for each map, or why the player cannot play."""
        recipe, rules = entrant
        try:
            recipe = recipe.snapshot()
            code = [Path(file).read_bytes() for file in recipe.code.sources if file.endswith(".py")]
            key = [recipe.sha256 or recipe.words, code, rules, rules in self.adjusted]
            name = derive_seed(key, self.games, self.seed, VERSION, GAME)
            with suppress(OSError, ValueError, EOFError):
                return np.load(self.cache / f"{name:016x}.npy")
            recipe(rules, self.seed)
        except (BattleshipError, OSError) as error:
            return str(error).rstrip(".")
        maps = _maps(self.games, self.seed, rules)
        games = play_games(recipe, maps, self.seed)
        rows = np.array([(game.turns, game.finished, game.turns) for game in games], dtype=GAME)
        if rules in self.adjusted:
            rows["score"] = luck.adjusted_turns(luck.value_for(rules), maps, games, self.seed)
        np.save(data := io.BytesIO(), rows)
        with suppress(BattleshipError):  # a read-only sweep is only slower
            write_atomically(self.cache / f"{name:016x}.npy", data.getvalue())
        return rows

    def sit_all(
        self, entrants: Sequence[tuple[Recipe, Rules]], workers: int | None = None
    ) -> Iterator[GameRows | str]:
        """Each entrant's games, in order."""
        return run_locally(self.sit, entrants, max(min(workers or cpu_count(), len(entrants)), 1))
