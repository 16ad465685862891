"""The turns that the champion's correction and search save, luck-adjusted and on the same maps.

python benchmarks/search_gain.py --games 500 --rules named --efforts 48000 160000

With and without search, the champion fires the same shots until the search begins. The samples
behind the adjustment are the same too, so all the noise up to there cancels.
"""

import argparse
from functools import partial
from time import process_time

from battleship.arena.referee import play_games
from battleship.arena.stats import Estimate, paired_difference
from battleship.baselines.champion import EFFORT, Champion
from battleship.game.placers import generate_maps
from battleship.game.rules import PRESETS
from battleship.luck import adjusted_turns, value_for
from battleship.support.console import progress_bar


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--games", type=int, default=500)
    parser.add_argument("--rules", choices=PRESETS, default="contest")
    parser.add_argument("--efforts", type=int, nargs="*", default=[EFFORT])
    options = parser.parse_args()
    with progress_bar() as progress:
        value = value_for(options.rules, progress)
    maps, before = generate_maps(options.games, 0, options.rules, "benchmark"), None
    print(f"{options.games:,} fresh maps, env={options.rules}; ± gives the 95% interval.")
    # An effort of 1 is too little for any search, which leaves the correction alone.
    names = {0: "champion-fast", 1: "the correction"} | {e: f"effort {e}" for e in options.efforts}
    for effort, name in names.items():
        player = partial(Champion, effort=effort)
        play_games(player, maps[:1])  # compiles the kernels
        start, games = process_time(), play_games(player, maps)
        cpu = 1000 * (process_time() - start) / len(maps)
        scores = adjusted_turns(value, maps, games)
        gain = "" if before is None else f", which saves {paired_difference(before, scores):.3f}"
        print(f"{name}: {Estimate.of(scores):.3f}{gain}; {cpu:.0f} ms a game", flush=True)
        before = scores


if __name__ == "__main__":
    main()
