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
from battleship.arena.stats import Estimate
from battleship.compose.composing import compose_data
from battleship.game.placers import generate_maps
from battleship.luck import Unavailable, adjusted_turns, value_for
from battleship.players.names import find_player
from battleship.support.files import write_atomically
from battleship.support.schema import parse

CHUNK = 250


def read(path: Path) -> np.ndarray:
    """Rows of (turns, CPU milliseconds, adjusted turns), one for each game. NaN is unknown."""
    rows = np.loadtxt(path, delimiter=",", ndmin=2) if path.exists() else np.empty((0, 3))
    return np.pad(rows, [(0, 0), (0, 3 - rows.shape[1])], constant_values=np.nan)


def describe(rows: np.ndarray, spec: str) -> str:
    """The plain mean, after the adjusted one if every game has that."""
    plain = f"{Estimate.of(rows[:, 0]):{spec}} plain"
    known = np.isfinite(rows[:, 2]).all()
    return f"{Estimate.of(rows[:, 2]):{spec}} adjusted, {plain}" if known else plain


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
    try:
        value = value_for(rules)
    except Unavailable as error:
        value = None
        print(f"Plain scores only. {error}")

    rows = read(options.out)
    if len(rows) < options.games:
        maps = generate_maps(options.games, 0, rules, "benchmark")
        play_games(make, maps[:3])  # compiles the kernels
        for first in range(len(rows), options.games, CHUNK):
            start = time.process_time()
            boards = maps[first : first + CHUNK]
            games = play_games(make, boards, first=first)
            cpu = 1000 * (time.process_time() - start) / len(games)
            new = np.array([(game.turns, cpu, np.nan) for game in games])
            if value:
                new[:, 2] = adjusted_turns(value, boards, games, first=first)
            rows = np.vstack([rows, new])
            text = "".join("{:.0f},{:.2f},{:.4f}\n".format(*row) for row in rows.tolist())
            write_atomically(options.out, text.encode())

    rows = rows[: options.games]
    print(f"{len(rows):,} games: {describe(rows, '.3f')}; {rows[:, 1].mean():.1f} ms of CPU each")
    for path in options.versus:
        other = read(path)[: len(rows)]
        gap = describe(rows[: len(other)] - other, "+.3f")
        print(f"{gap} against {path} on {len(other):,} maps")


if __name__ == "__main__":
    main()
