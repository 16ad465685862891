"""The baselines on the same maps over a grid of sizes, fleets, touching and sinks.

python benchmarks/rule_grid.py [--games 300] [--only ten]

It exits with 1 if a player is measurably behind its target on any rules.
"""

import argparse
import sys
import time
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from battleship import Rules, generate_maps
from battleship.arena.referee import play_games
from battleship.game.rules import SINKS
from battleship.support.tables import Table

# name: (side, fleet, whether it also plays without touching)
BOARDS = {
    "4×4 {2,2}": (4, (2, 2), True),
    "4×4 {3,2}": (4, (3, 2), True),
    "6×6 {4,3,2}": (6, (4, 3, 2), True),
    "8×8 usual": (8, (5, 4, 3, 3, 2), True),
    "9×9 eight ships": (9, (4, 4, 4, 3, 3, 3, 3, 3), True),
    "10×10 usual": (10, (5, 4, 3, 3, 2), True),
    "10×10 ten ships": (10, (4, 3, 3, 2, 2, 2, 1, 1, 1, 1), True),
    "14×14 usual": (14, (5, 4, 3, 3, 2), True),
    "20×20 52 twos": (20, (2,) * 52, False),
    "20×20 40 ships": (20, (5, 4, 3, 2) * 10, False),
}
PLAYERS = ("posterior", "parity", "density", "champion-fast", "champion")
# (player, rival, the turns by which it may trail)
TARGETS = [
    ("density", "posterior", 3),
    *product(("champion-fast", "champion"), ("density", "posterior"), (0,)),
]
FALSE_ALARM = 0.05  # the chance of one anywhere in the grid


def grid() -> dict[str, Rules]:
    return {
        f"{name}, {'touching' if touching else 'apart'}, {sinks}": Rules(
            side, side, fleet, touching, sinks
        )
        for name, (side, fleet, apart) in BOARDS.items()
        for touching in (True, False)[: 1 + apart]
        for sinks in SINKS
    }


def margin(values: NDArray[np.int64], tail: float = 0.025) -> float:
    return float(stats.t.isf(tail, len(values) - 1) * stats.sem(values))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=300, help="on 10×10; fewer on larger boards")
    parser.add_argument("--only", nargs="*", default=[], help="words that a row must hold")
    parser.add_argument("--players", nargs="*", default=PLAYERS[1:], help="beside posterior")
    parser.add_argument("--stream", default="benchmark")
    options = parser.parse_args()
    chosen = {name: rules for name, rules in grid().items() if all(w in name for w in options.only)}
    players, rows, misses = [PLAYERS[0], *options.players], [], []
    for name, rules in chosen.items():
        games = max(round(options.games * min((100 / rules.cells) ** 2, 2)), 2)
        maps, turns = generate_maps(games, 0, rules, options.stream), {}
        row = [name, str(games)]
        for player in players:
            play_games(player, maps[:1])  # compiles the kernels
            start = time.process_time()
            turns[player] = np.array([game.turns for game in play_games(player, maps)])
            ms = 1000 * (time.process_time() - start) / games
            shown = turns[player] - (0 if player == players[0] else turns[players[0]])
            row.append(f"{shown.mean():+.2f} ± {margin(shown):.2f} ({ms:.0f})")
        rows.append([*row[:2], row[2].lstrip("+"), *row[3:]])
        for player, rival, slack in TARGETS:
            if player in turns and rival in turns:
                gap = turns[player] - turns[rival]
                if gap.mean() - margin(gap, FALSE_ALARM / len(chosen) / len(TARGETS)) > slack:
                    misses.append(f"{name}: {player} trails {rival} by {gap.mean():.2f}")
    print("Mean turns of posterior, and the others' less that, ± 95% (CPU ms a game)")
    Table(["rules", "games", *players], rows).show()
    sys.exit("\n".join(misses) or None)


if __name__ == "__main__":
    main()
