"""Duels: two players fire at each other's fleets, and the first to sink one wins.

Neither player's shots affect the other's board, so each plays its maps alone and to the end, and
the race is then decided from the two records.
"""

import math
from collections.abc import Callable, Mapping, Sequence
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
from battleship.game.placers import PlacerLike
from battleship.game.rules import Rules
from battleship.game.strategy import Maker
from battleship.support.console import Progress
from battleship.support.errors import BattleshipError

Fleets = Callable[[int], MapSet]  # one side's maps, for the player in this seat to fire at


def dealt_fleets(games: int, seed: int, rules: Rules, placer: PlacerLike = None) -> Fleets:
    """Fresh maps, and other ones for each seat."""
    return lambda seat: MapSet.generate(games, seed, rules, f"duel-{seat + 1}", placer)


def given_fleets(maps: MapSet, games: int, seats: int = 1) -> Fleets:
    """A file's maps. Where `seats` share it, each starts at another place."""

    def fleets(seat: int) -> MapSet:
        start = seat % seats * len(maps.boards) // seats
        return MapSet(maps.path, maps.sha256, [*maps.boards[start:], *maps.boards[:start]][:games])

    return fleets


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
    """Every pairing, and how each player did on the maps that it fired at."""

    pairings: list[Pairing]
    players: list[PlayerResults]
    series: int | None = None

    def rate(self, wins: NDArray[np.generic]) -> Estimate:
        """The mean of one value for each game, with its interval over series."""
        return Estimate.of(wins, np.arange(len(wins)) // (self.series or 1))

    def win_rate(self, name: str) -> Estimate:
        """Over all opponents. Games with one number share a map, so they count as one sample."""
        wins = [
            pairing.wins(name) for pairing in self.pairings if name in (pairing.one, pairing.other)
        ]
        return self.rate(np.mean(wins, axis=0))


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
    fleets: Sequence[Fleets] = (),
) -> Tournament:
    """Let each pair play `games` games. `fleets` holds how each player hides its own ships.

    A player plays once against all the opponents that share one `Fleets`.
    """
    if len(players) < 2:
        raise BattleshipError("A duel needs two players or more, such as players=[parity,density].")
    fleets = fleets or [dealt_fleets(games, settings.seed, rules)] * len(players)
    hides = dict(zip(players, fleets, strict=True))
    faced = {name: list(dict.fromkeys(hides[o] for o in players if o != name)) for name in players}
    entries = [
        Entry(name, make, [side(seat) for side in faced[name]])
        for seat, (name, make) in enumerate(players.items())
    ]
    records = dict(zip(players, play_entries(entries, settings, progress), strict=True))

    def rounds(name: str, opponent: str) -> NDArray[np.float64]:
        start = games * faced[name].index(hides[opponent])
        played = records[name].games[start : start + games]
        return np.array([rounds_to_win(game, rules, extra_shot) for game in played])

    return Tournament(
        [Pairing(a, b, race(rounds(a, b), rounds(b, a))) for a, b in combinations(players, 2)],
        [summarise(records[e.name], e.map_sets, series=settings.series) for e in entries],
        settings.series,
    )
