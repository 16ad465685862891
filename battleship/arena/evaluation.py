"""Scoring players on the same maps, and the figures that come of it."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import distributions

import numpy as np

from battleship.arena.anomalies import find_anomalies
from battleship.arena.journal import Journal
from battleship.arena.mapsets import GameIndex, MapSet, map_labels
from battleship.arena.referee import Game, Settings
from battleship.arena.results import (
    Adjustment,
    Difference,
    Explanation,
    Fault,
    MapsInfo,
    PlayerResults,
    Results,
    Verdict,
)
from battleship.arena.schedule import Record, play_maps
from battleship.arena.spec import PlayerSpec
from battleship.arena.stats import Estimate, paired_difference, spread
from battleship.game.benchmark_returns import BENCHMARKS, benchmark_return
from battleship.game.board import Board
from battleship.game.dealing import to_grids
from battleship.game.rules import Result
from battleship.support.console import Progress
from battleship.support.errors import warn
from battleship.support.formats import VERSIONS

MAX_FAULTS = 100  # listed for each player
LIBRARIES = ("battleship-rl", "numpy", "numba", "torch")


@dataclass(frozen=True)
class Evaluation:
    """The figures, and the maps and games behind them."""

    results: Results
    map_sets: Sequence[MapSet]
    records: Sequence[Record]


def evaluate(
    players: Mapping[str, PlayerSpec],
    map_sets: Sequence[MapSet],
    settings: Settings | None = None,
    reference: tuple[str, PlayerSpec] | None = None,
    progress: Progress | None = None,
    journal: Journal | None = None,
) -> Evaluation:
    """Score each named player. The `reference` plays too, but is listed only if it is a player."""
    settings = settings or Settings()
    rules = map_sets[0].boards[0].rules
    everyone = dict(players)
    if reference:
        everyone.setdefault(*reference)
    placer = next((maps.placer for maps in map_sets if maps.placer), None)
    playing = replace(settings, adjust=settings.adjust and not placer)
    played = play_maps(everyone, map_sets, playing, progress, journal)
    records = [played[name] for name in players]
    baseline = played[reference[0]] if reference else None
    if baseline and baseline.trained_on:
        warn(f"There are no differences: the reference, {baseline.name}, trained on these maps.")
        baseline = None
    adjustment, lucky = None, set[str]()
    reasons = [record.unadjusted for record in played.values() if record.unadjusted]
    if settings.adjust and placer:
        reasons = [
            f"Luck is measured under {rules.placement} placement, not under placer={placer}."
        ]
    if settings.adjust and reasons:
        adjustment = Adjustment(unavailable=reasons[0])
        for record in played.values():
            record.adjusted = []
    elif settings.adjust:
        grids = to_grids([board for maps in map_sets for board in maps.boards])
        odd, lucky = find_anomalies(list(played.values()), grids, rules)
        adjustment = Adjustment(odd_maps=odd)
    rows = [
        replace(summarise(r, map_sets, baseline, settings.series), too_lucky=r.name in lucky)
        for r in records
    ]
    results = replace(
        collect_results(map_sets, settings, rows),
        reference=baseline.name if baseline else None,
        verdict=_verdict(records, GameIndex.of(map_sets, settings.series)),
        adjustment=adjustment,
    )
    return Evaluation(results, map_sets, records)


def collect_results(
    map_sets: Sequence[MapSet], settings: Settings, players: Sequence[PlayerResults]
) -> Results:
    """The players' rows, with a note of what was run."""
    rules = map_sets[0].boards[0].rules
    versions = {name: found.version for name in LIBRARIES for found in distributions(name=name)}
    return Results(
        format_version=VERSIONS["results"],
        maps=tuple(MapsInfo(maps.path, maps.sha256, len(maps.boards)) for maps in map_sets),
        rules=rules,
        seed=settings.seed,
        versions={"python": platform.python_version(), **versions},
        players=tuple(players),
        max_turns=settings.cap(rules),
        series=settings.series,
        illegal=settings.illegal,
        game_timeout=settings.game_timeout,
    )


def summarise(
    record: Record,
    map_sets: Sequence[MapSet],
    reference: Record | None = None,
    series: int | None = None,
) -> PlayerResults:
    """One player's row of the table."""
    turns, adjusted = record.turns, np.array(record.adjusted)
    index, reference = GameIndex.of(map_sets, series), None if record.trained_on else reference
    estimate, (deviation, skewness) = Estimate.of(turns, index.series), spread(turns)

    def mean(values: np.ndarray, chosen: np.ndarray | slice = slice(None)) -> Difference:
        found = Estimate.of(values[chosen], index.series[chosen])
        return Difference(found.mean, found.interval)

    def mean_by(numbers: np.ndarray) -> tuple[Difference, ...]:
        count = numbers.max() + 1
        return tuple(mean(turns, numbers == n) for n in range(count)) if count > 1 else ()

    illegal = sum(len(game.wasted) for game in record.games)
    moves = illegal + sum(len(game.cells) for game in record.games)
    boards = [board for maps in map_sets for board in maps.boards]
    returns = (
        list(map(_benchmark_return, boards, record.games)) if boards[0].rules in BENCHMARKS else []
    )
    labelled = list(zip(map_labels(map_sets), record.games, strict=True))
    faults = [Fault(*label, game.fault) for label, game in labelled if game.fault]
    printed = (Fault(*label, game.output) for label, game in labelled if game.output)
    return PlayerResults(
        name=record.name,
        games=len(turns),
        mean=estimate.mean,
        min=int(turns.min()),
        max=int(turns.max()),
        std=deviation,
        skewness=skewness,
        ci95=estimate.interval,
        unfinished=len(faults),
        ms_per_move=1000 * sum(game.seconds for game in record.games) / max(moves, 1),
        median=float(np.median(turns)),
        difference=mean(turns - reference.turns) if reference else None,
        faults=tuple(faults[:MAX_FAULTS]),
        not_played=record.games.count(record.given_up) if record.given_up else 0,
        not_played_reason=record.given_up.fault if record.given_up else None,
        first_output=next(printed, None),
        explanation=_explanation(record) if record.shots else None,
        sha256=record.sha256,
        fingerprint=record.fingerprint,
        adjusted=mean(adjusted) if record.adjusted else None,
        adjusted_std=spread(adjusted)[0],
        adjusted_difference=mean(adjusted - reference.adjusted)
        if reference and record.adjusted
        else None,
        by_maps=mean_by(index.sets),
        by_game=mean_by(index.places),
        illegal_moves=illegal,
        trained_on=record.trained_on,
        benchmark_return=mean(np.array(returns)) if returns else None,
    )


def _benchmark_return(board: Board, game: Game) -> float | None:
    cells = list(game.cells)
    for turn in game.wasted:
        cells.insert(turn, -1)  # it counts as a miss
    return benchmark_return(board, cells)


def _verdict(records: Sequence[Record], index: GameIndex) -> Verdict | None:
    ranked = sorted((r for r in records if not r.trained_on), key=lambda r: r.turns.sum())
    if len(ranked) < 2 or not any(game.finished for game in ranked[0].games):
        return None
    lead = paired_difference(ranked[1].turns, ranked[0].turns, index.series)
    difference = Difference(lead.mean, lead.interval)
    return Verdict(ranked[0].name, ranked[1].name, difference, lead.excludes_zero)


def _explanation(record: Record) -> Explanation:
    rows, games = np.concatenate(record.shots), len(record.games)
    shots = rows[rows["result"] != Result.NONE]
    finishing, given_up = shots["finishing"], (shots["best"] - shots["chance"]).astype(np.float64)

    def mean(values: np.ndarray) -> float:
        return float(values.mean()) if len(values) else 0.0

    explanation = Explanation(
        hunting_turns=float((~finishing).sum() / games),
        finishing_turns=float(finishing.sum() / games),
        chance_given_up=mean(given_up),
        given_up_hunting=mean(given_up[~finishing]),
        given_up_finishing=mean(given_up[finishing]),
        ungraded=record.unadjusted,
    )
    if explanation.ungraded:
        return explanation
    return replace(
        explanation,
        par=float((record.turns.sum() - rows["lost"].sum() - rows["luck"].sum()) / games),
        lost_hunting=float(rows["lost"][~rows["finishing"]].sum() / games),
        lost_finishing=float(rows["lost"][rows["finishing"]].sum() / games),
        luck=float(rows["luck"].sum() / games),
    )
