"""Duels: two players fire at each other's fleets, and the first to sink one wins.

Neither player's shots affect the other's board, so each plays its maps alone, once for all its
opponents, and the race is then decided from the two records.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from battleship.arena.evaluation import summarise
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import Game
from battleship.arena.results import PlayerResults
from battleship.arena.schedule import Entry, Settings, play_entries
from battleship.arena.stats import Estimate
from battleship.game.rules import Rules
from battleship.game.strategy import Maker
from battleship.support.console import Progress
from battleship.support.errors import BattleshipError


@dataclass(frozen=True)
class Pairing:
    """The games of two players. `one` moves first in games 1, 3, 5 and so on."""

    one: str
    other: str
    outcomes: NDArray[np.int64]  # 1 where `one` won, -1 where it lost, 0 where neither finished

    def wins(self, name: str) -> NDArray[np.bool_]:
        """Whether `name` won each game."""
        return self.outcomes == (1 if name == self.one else -1)

    @property
    def first_mover_wins(self) -> int:
        return int((self.outcomes[::2] == 1).sum() + (self.outcomes[1::2] == -1).sum())


@dataclass(frozen=True)
class Tournament:
    """Every pairing, and how each player did on its own maps."""

    pairings: list[Pairing]
    players: list[PlayerResults]

    def win_rate(self, name: str) -> Estimate:
        """Over all opponents. Games with one number share a map, so they count as one sample."""
        wins = [
            pairing.wins(name) for pairing in self.pairings if name in (pairing.one, pairing.other)
        ]
        return Estimate.of(np.mean(wins, axis=0))


def rounds_to_win(game: Game, rules: Rules, extra_shot: bool) -> float:
    """How often the move comes to a player. A repeated hit earns no extra shot."""
    if not game.finished:
        return math.inf
    return game.turns - sum(rules.fleet) + 1 if extra_shot else game.turns


def race(one: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.int64]:
    """The outcomes, from each side's rounds to win. Whoever moved first wins a tie."""
    starter = np.where(np.arange(len(one)) % 2 == 0, 1, -1)
    tie = np.where(np.isinf(one), 0, starter)
    return np.where(one == other, tie, np.where(one < other, 1, -1))


def round_robin(
    players: Mapping[str, Maker],
    rules: Rules,
    games: int,
    settings: Settings,
    extra_shot: bool = False,
    progress: Progress | None = None,
) -> Tournament:
    """Let each pair play `games` games, on fleets that are placed at random."""
    if len(players) < 2:
        raise BattleshipError("A duel needs two players or more, such as players=[parity,density].")
    entries = [
        Entry(name, make, [MapSet.generate(games, settings.seed, rules, f"duel-{seat + 1}")])
        for seat, (name, make) in enumerate(players.items())
    ]
    records = play_entries(entries, settings, progress)
    rounds = {
        record.name: np.array([rounds_to_win(game, rules, extra_shot) for game in record.games])
        for record in records
    }
    return Tournament(
        [Pairing(a, b, race(rounds[a], rounds[b])) for a, b in combinations(players, 2)],
        [summarise(record, entry.map_sets) for record, entry in zip(records, entries, strict=True)],
    )
