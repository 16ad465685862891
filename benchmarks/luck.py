"""The spread, the cost and the bias of luck-adjusted scores, on fresh maps.

python benchmarks/luck.py density champion-fast --games 2000 --rules named

The target for density and stronger players: an SD of 1.2 at 15 ms a game. The plain mean less the
adjusted one should be 0, within its interval.
"""

import argparse
import sys
from time import process_time

import numpy as np

from battleship import BattleshipError, generate_maps
from battleship.arena.referee import play_games
from battleship.arena.stats import Estimate
from battleship.game.rules import PRESETS
from battleship.luck import adjusted_turns, value_for
from battleship.luck.adjusting import SAMPLES
from battleship.support import console
from battleship.support.tables import Table


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("players", nargs="*", default=["density", "posterior", "champion-fast"])
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--rules", choices=PRESETS, default="contest")
    parser.add_argument("--samples", type=int, default=SAMPLES)
    options = parser.parse_args()

    with console.progress_bar() as progress:
        value = value_for(options.rules, progress)
    maps, rows = generate_maps(options.games, 0, options.rules, "benchmark"), []
    for player in options.players:
        games = play_games(player, maps)
        adjusted_turns(value, maps[:1], games[:1])  # compiles the kernels
        start = process_time()
        adjusted = adjusted_turns(value, maps, games, samples=options.samples)
        cpu = 1000 * (process_time() - start) / len(games)
        turns = np.array([game.turns for game in games])
        means = [f"{Estimate.of(figure):.3f}" for figure in (adjusted, turns - adjusted)]
        rows.append([player, *means, f"{turns.std():.2f}", f"{adjusted.std():.2f}", f"{cpu:.1f}"])
    console.say(f"{options.games:,} fresh maps, env={options.rules}; ± gives the 95% interval.")
    headers = ["player", "adjusted", "plain less adjusted", "plain SD", "adjusted SD"]
    Table([*headers, "CPU ms a game"], rows).show()


if __name__ == "__main__":
    try:
        main()
    except BattleshipError as error:
        sys.exit(f"error: {error}")
