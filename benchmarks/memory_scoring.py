"""What scoring a `transformer` costs beside a `gru`: CPU time, and memory as the games grow.

python benchmarks/memory_scoring.py

Both are all but untrained, so their games are long. They take turns, and the quickest round counts.
"""

import argparse
import resource
import tempfile
from time import process_time

import battleship
from battleship.arena.referee import play_games


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--games", type=int, nargs="+", default=[200, 1000])
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        players = {}
        for name in ("gru", "transformer"):
            short = ["steps=32", "agent.envs=2", "validation.games=2", "validation.adjust=false"]
            run = battleship.train(
                overrides=short,
                experiment="pobax",
                network=name,
                out=f"{folder}/{name}",
                progress=False,
            )
            players[name] = run.player()
        for games in options.games:
            maps, costs = battleship.generate_maps(games, 0, "pobax"), dict[str, float]()
            for name in [*players] * options.rounds:
                start = process_time()
                turns = sum(game.turns for game in play_games(players[name], maps))
                cost = (process_time() - start) / turns * 1e6
                costs[name] = min(cost, costs.get(name, cost))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in kB
            print(
                f"{games:,} games: gru {costs['gru']:.0f} µs a shot, and transformer "
                f"{costs['transformer'] / costs['gru']:.2f} times that; peak memory {peak:.0f} MB"
            )


if __name__ == "__main__":
    main()
