"""Duels: two players fire at each other's fleets, and the first to sink one wins.

Neither player's shots affect the other's board, so each plays its maps alone and to the end, and
the race is then decided from the two records.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from battleship.arena.evaluation import Evaluation, collect_results, summarise
from battleship.arena.journal import Journal
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import Game, Settings
from battleship.arena.results import DuelResults, Interval, Pairing, Standing
from battleship.arena.schedule import play_maps
from battleship.arena.spec import PlayerSpec
from battleship.arena.stats import Estimate, rate_interval, ratings
from battleship.game.placer import Placer
from battleship.game.rules import Rules
from battleship.support.console import Progress
from battleship.support.formats import VERSIONS


@dataclass(frozen=True, eq=False)
class Fleets:
    """How one or more players hide their ships."""

    source: str  # a placer's or a file's name
    maps_for: Callable[[int], MapSet]  # the maps that the player in this seat fires at
    faults: Mapping[int, str] = field(default_factory=dict)  # why game i, from 0, has no fleet


def dealt_fleets(games: int, seed: int, rules: Rules, placer: Placer) -> Fleets:
    """Fresh maps, and other ones for each seat."""
    return Fleets(
        placer.name, lambda seat: MapSet.generate(games, seed, rules, f"duel-{seat + 1}", placer)
    )


def given_fleets(maps: MapSet, games: int, seats: int = 1) -> Fleets:
    """A file's maps. Where `seats` share it, each starts at another place."""

    def maps_for(seat: int) -> MapSet:
        start = seat % seats * len(maps.boards) // seats
        return MapSet.of(maps.path, [*maps.boards[start:], *maps.boards[:start]][:games])

    return Fleets(maps.path, maps_for)


def rounds_to_win(game: Game, rules: Rules, extra_shot: bool) -> float:
    """How often the move comes to a player. A repeated hit earns no extra shot."""
    if not game.finished:
        return math.inf
    return game.turns - sum(rules.fleet) + 1 if extra_shot else game.turns


def race(one: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.int64]:
    """1 where `one` wins, -1 where it loses and 0 for a draw, from each side's rounds to win.

    `one` moves first in the first game, the third and so on, and whoever moved first wins a tie.
    """
    starter = np.where(np.arange(len(one)) % 2 == 0, 1, -1)
    tie = np.where(np.isinf(one), 0, starter)
    return np.where(one == other, tie, np.where(one < other, 1, -1))


def _win_rate(wins: NDArray[np.float64], series: NDArray[np.int64]) -> tuple[float, Interval]:
    """The mean of each game's share of wins. Games with one number count as one sample."""
    rate, samples = Estimate.of(wins, series), int(series[-1]) + 1
    coin_flips = samples == len(wins) and np.isin(wins, (0, 1)).all()
    # With no spread, as after a clean sweep, the t interval would claim certainty.
    if coin_flips or rate.interval is None or np.isclose(*rate.interval):
        return rate.mean, rate_interval(round(rate.mean * samples), samples)
    return rate.mean, (max(rate.interval[0], 0.0), min(rate.interval[1], 1.0))


def round_robin(
    players: Mapping[str, PlayerSpec],
    rules: Rules,
    games: int,
    settings: Settings,
    extra_shot: bool,
    progress: Progress | None,
    fleets: Sequence[Fleets],
    journal: Journal,
) -> Evaluation:
    """Let each pair play `games` games. `fleets` holds how each player hides its own ships.

    A player plays once against all the opponents that share one `Fleets`.
    """
    hides, names = dict(zip(players, fleets, strict=True)), list(players)
    faced = {name: list(dict.fromkeys(hides[o] for o in names if o != name)) for name in names}

    def label(name: str, side: Fleets) -> str:
        return f"against {', '.join(o for o in names if o != name and hides[o] is side)}"

    maps = {
        name: [replace(side.maps_for(seat), path=label(name, side)) for side in faced[name]]
        for seat, name in enumerate(names)
    }
    records = play_maps(players, maps, settings, progress, journal)

    def rounds(name: str, opponent: str) -> NDArray[np.float64]:
        start = games * faced[name].index(hides[opponent])
        played = records[name].games[start : start + games]
        needed = np.array([rounds_to_win(game, rules, extra_shot) for game in played], dtype=float)
        needed[list(hides[opponent].faults)] = 0  # a side with no fleet loses before any shot
        needed[list(hides[name].faults)] = math.inf
        return needed

    series = np.arange(games) // (settings.series or 1)
    ranked = [name for name in names if not records[name].trained_on]
    outcomes = {(a, b): race(rounds(a, b), rounds(b, a)) for a, b in combinations(ranked, 2)}

    def pairing(a: str, b: str) -> Pairing:
        fired_at = label(a, hides[b]), label(b, hides[a])
        if (a, b) not in outcomes:
            return Pairing(a, b, None, None, fired_at, "-" * games)
        letters = "".join(np.array(["D", "W", "L"])[outcomes[a, b]])
        return Pairing(a, b, *_win_rate((outcomes[a, b] == 1) * 1.0, series), fired_at, letters)

    rated = {}
    if outcomes:
        points = (np.array(list(outcomes.values())) + 1) / 2
        pairs = list(combinations(range(len(ranked)), 2))
        rated = dict(zip(ranked, ratings(pairs, points, series), strict=True))

    def standing(name: str) -> Standing:
        own = hides[name].source, {game + 1: why for game, why in hides[name].faults.items()}
        if name not in rated:
            return Standing(name, None, None, None, None, *own)
        wins = [won == (1, -1)[pair.index(name)] for pair, won in outcomes.items() if name in pair]
        rate = _win_rate(np.mean(wins, axis=0), series)
        return Standing(name, *rate, rated[name].mean, rated[name].interval, *own)

    order = sorted(rated, key=lambda name: -rated[name].mean) + [n for n in names if n not in rated]
    map_sets = [each for name in names for each in maps[name]]
    rows = [summarise(records[name], maps[name], series=settings.series) for name in names]
    shared = replace(collect_results(map_sets, settings, rows), format_version=VERSIONS["duel"])
    results = DuelResults(
        **vars(shared),
        standings=tuple(map(standing, order)),
        pairings=tuple(pairing(a, b) for a, b in combinations(names, 2)),
        extra_shot=extra_shot,
    )
    return Evaluation(results, map_sets, list(records.values()))
