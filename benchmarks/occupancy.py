"""How runs play with the output that the reward trained set to zero: by the occupancy head alone.

python benchmarks/occupancy.py runs/first runs/second --games 500
"""

import argparse

import numpy as np

from battleship import generate_maps
from battleship.agents.player import load_player
from battleship.arena.referee import play_games
from battleship.arena.stats import Estimate
from battleship.luck import adjusted_turns, value_for


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--games", type=int, default=500)
    options = parser.parse_args()
    maps, value = generate_maps(options.games, stream="benchmark"), value_for("contest")
    losses = []
    for run in options.runs:
        player = load_player(run)
        whole = adjusted_turns(value, maps, play_games(player, maps))
        player.network.action.weight.data.zero_()
        losses.append(adjusted_turns(value, maps, play_games(player, maps)) - whole)
    lost = Estimate.of(np.mean(losses, axis=0))
    print(f"Alone, it loses {lost:+.2f} adjusted turns ({len(losses)} runs, {len(maps):,} maps).")


if __name__ == "__main__":
    main()
