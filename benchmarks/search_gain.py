"""The turns that the champion's search saves, with far less noise than plain games give.

python benchmarks/search_gain.py --games 500 --sinks named

The champion plays each map with search and without. Once the layouts can be listed, each shot's
luck is taken off the score: the value of the position that came up, less the mean value of those
that could have. Luck averages zero whatever the values are, so it cancels noise without bias. The
mean is over equally likely layouts, so the maps are dealt that way.
"""

import argparse

import numpy as np

from battleship import Board, Result, Rules
from battleship.arena.stats import Estimate
from battleship.baselines.champion import EFFORT, Champion
from battleship.belief.estimate import estimate
from battleship.belief.layouts import Layouts, list_layouts
from battleship.belief.placements import Floats, Position, placements
from battleship.belief.player import position_of
from battleship.belief.rollout import new_memo, play_out
from battleship.belief.search import FEWEST_SHOTS, rollout_gains
from battleship.game.dealing import generate_maps
from battleship.game.histories import Histories


def turns_less_luck(player: Champion, board: Board) -> float:
    rules, table = board.rules, placements(board.rules)

    def value(layouts: Layouts, position: Position, chances: Floats, first: int) -> float:
        gains = rollout_gains(table, position, chances, layouts)
        return play_out(layouts, gains, first, new_memo(layouts)) / layouts.weights.sum()

    luck, before = 0.0, None
    while not board.won:
        position = position_of(Histories.of(board.history, rules))
        chances, total = estimate(table, position)
        cell = int(player.heatmap(board.history).T.argmax())
        missed = board.fire(cell % rules.width, cell // rules.width) == Result.MISS
        if before is None:
            layouts = list_layouts(table, position, EFFORT // FEWEST_SHOTS, total)
        else:
            layouts = list_layouts(table, position, EFFORT)
            assert layouts is not None, "a list of layouts can only shrink"
            luck += value(layouts, *before, -1)
        if layouts is not None:
            luck += missed - value(layouts, position, chances, layouts.live.tolist().index(cell))
            before = position, chances
    return board.turns - luck


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--games", type=int, default=500)
    parser.add_argument("--sinks", choices=["anonymous", "named", "silent"], default="anonymous")
    options = parser.parse_args()
    rules = Rules(sinks=options.sinks, placement="uniform")
    players = Champion(rules, search=False), Champion(rules)
    gains = [
        np.subtract(*(turns_less_luck(player, board.fresh()) for player in players))
        for board in generate_maps(options.games, 0, rules, "benchmark")
    ]
    print(f"Search saves {Estimate.of(np.array(gains)):.3f} turns over {options.games:,} maps.")


if __name__ == "__main__":
    main()
