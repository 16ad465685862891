"""The turns that the champion's search saves, in luck-adjusted games on the same maps.

python benchmarks/search_gain.py --games 500 --sinks named

With and without search, the champion fires the same shots until the search begins. The samples
behind the adjustment are the same too, so all the noise up to there cancels.
"""

import argparse
from functools import partial

from battleship import Rules
from battleship.arena.referee import play_games
from battleship.arena.stats import paired_difference
from battleship.baselines.champion import Champion
from battleship.game.placers import generate_maps
from battleship.game.rules import SINKS
from battleship.luck import adjusted_turns, value_for
from battleship.support.console import progress_bar


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--games", type=int, default=500)
    parser.add_argument("--sinks", choices=SINKS, default="anonymous")
    parser.add_argument("--placement", choices=["sequential", "uniform"], default="sequential")
    options = parser.parse_args()
    rules = Rules(sinks=options.sinks, placement=options.placement)
    with progress_bar() as progress:
        value = value_for(rules, progress)
    maps = generate_maps(options.games, 0, rules, "benchmark")
    without, searching = (
        adjusted_turns(value, maps, play_games(partial(Champion, search=search), maps))
        for search in (False, True)
    )
    gain = paired_difference(without, searching)
    print(f"Search saves {gain:.3f} adjusted turns over {options.games:,} maps.")


if __name__ == "__main__":
    main()
