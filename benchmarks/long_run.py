"""A long measurement of one player on the maps of strength.py, which can stop and resume.

python benchmarks/long_run.py champion --games 40000 --out champion.csv
python benchmarks/long_run.py champion --games 40000 --out champion.csv --versus posterior.csv
"""

import argparse
import time
from pathlib import Path

import numpy as np

from battleship import Rules
from battleship.arena.referee import play_games
from battleship.arena.stats import Estimate, paired_difference
from battleship.cli.config import compose_data
from battleship.game.dealing import generate_maps
from battleship.players.names import find_player
from battleship.support.files import write_atomically
from battleship.support.schema import parse

CHUNK = 250


def read(path: Path) -> np.ndarray:
    """Rows of (turns, CPU milliseconds), one for each game."""
    return np.loadtxt(path, delimiter=",", ndmin=2) if path.exists() else np.empty((0, 2))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("player")
    parser.add_argument("--games", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True, help="one for each player and rules")
    parser.add_argument("--set", nargs="+", default=[], help="rules: env=named, env.width=8")
    parser.add_argument("--versus", type=Path, nargs="+", default=[], help="other runs' files")
    options = parser.parse_args()
    rules = parse(Rules, compose_data("evaluate", options.set)["env"])
    make = find_player(options.player)

    rows = read(options.out)
    if len(rows) < options.games:
        maps = generate_maps(options.games, 0, rules, "benchmark")
        play_games(make, maps[:3])  # compiles the kernels
        for first in range(len(rows), options.games, CHUNK):
            start = time.process_time()
            games = play_games(make, maps[first : first + CHUNK], first=first)
            cpu = 1000 * (time.process_time() - start) / len(games)
            rows = np.vstack([rows, [(game.turns, cpu) for game in games]])
            text = "".join(f"{turns:.0f},{ms:.2f}\n" for turns, ms in rows.tolist())
            write_atomically(options.out, text.encode())

    turns, cpu = rows[: options.games].T
    print(f"{len(turns):,} games: {Estimate.of(turns):.3f} turns, {cpu.mean():.1f} ms of CPU each")
    for path in options.versus:
        other = read(path)[: len(turns), 0]
        gap = paired_difference(turns[: len(other)], other)
        print(f"{gap:+.3f} against {path} on {len(other):,} maps")


if __name__ == "__main__":
    main()
