"""Players against placers, on fresh maps. The means are plain ones, with 95% intervals.

python benchmarks/opponents.py placers robust champion-fast --games 8000
python benchmarks/opponents.py exploit robust champion-fast --games 1000 --searches 3
python benchmarks/opponents.py series adaptive --games 8000
"""

import argparse
from collections import deque
from collections.abc import Iterator

import numpy as np

from battleship import Rules
from battleship.arena.exploit import find_hardest_fleet
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import Settings
from battleship.arena.schedule import play_maps
from battleship.arena.spec import PlayerSpec
from battleship.arena.stats import Estimate
from battleship.game.placers import PlacerLike
from battleship.players.lineup import line_up

RULES, SERIES = Rules(), 50
Rows = Iterator[tuple[str, Estimate]]


def fresh(options: argparse.Namespace, placer: PlacerLike, games: int | None = None) -> MapSet:
    return MapSet.generate(games or options.games, options.seed, RULES, "benchmark", placer)


def play(
    make: PlayerSpec, maps: MapSet, options: argparse.Namespace, series: int = 1
) -> np.ndarray:
    """The turns, indexed [series, game]."""
    settings = Settings(options.seed, workers=options.workers, series=series)
    return play_maps({"player": make}, [maps], settings)["player"].turns.reshape(-1, series)


def placers(make: PlayerSpec, options: argparse.Namespace) -> Rows:
    for placer in options.placers:
        yield placer, Estimate.of(play(make, fresh(options, placer), options).ravel())


def exploit(make: PlayerSpec, options: argparse.Namespace) -> Rows:
    """Each search gives a lower bound on the worst case. Its interval is that of one fleet."""
    for seed in range(options.seed, options.seed + options.searches):
        settings = Settings(seed, workers=options.workers)
        [last] = deque(find_hardest_fleet("player", make, RULES, options.training, settings), 1)
        print(last.fleet.text(reveal=True))
        label = f"the hardest fleet of {last.games:,} games with seed {seed}"
        yield label, Estimate.of(play(make, fresh(options, last.placer), options).ravel())


def series(make: PlayerSpec, options: argparse.Namespace) -> Rows:
    count = options.games // SERIES
    few = fresh(options, None, max(count // 8, 2)).boards
    repeated = MapSet.of("repeated", [board for board in few for _ in range(SERIES)])
    for label, maps, first in (
        ("edges, games 11 to 50", fresh(options, "edges", count * SERIES), 11),
        ("one fleet repeated, games 5 to 50", repeated, 5),
        ("random fleets, games 1 to 50", fresh(options, None, count * SERIES), 1),
    ):
        turns = play(make, maps, options, SERIES)[:, first - 1 :]
        yield f"{label}, {len(turns)} series", Estimate.of(turns.mean(axis=1))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    tasks = {task.__name__: task for task in (placers, exploit, series)}
    parser.add_argument("task", choices=tasks)
    parser.add_argument("players", nargs="+", help="names or checkpoints")
    parser.add_argument("--games", type=int, default=8000, help="for each figure")
    parser.add_argument("--training", type=int, default=24_000, help="the exploiter's games")
    parser.add_argument("--searches", type=int, default=1, help="the exploiter's seeds")
    parser.add_argument("--placers", nargs="+", default=["sequential", "people", "edges"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for name, make in line_up(options.players, RULES).items():
        for label, mean in tasks[options.task](make, options):
            print(f"{name} on {label}: {mean:.2f}", flush=True)


if __name__ == "__main__":
    main()
