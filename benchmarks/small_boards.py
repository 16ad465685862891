"""How far each baseline is from optimal play on boards small enough to solve.

python benchmarks/small_boards.py
"""

from itertools import product

import numpy as np

from battleship import BattleshipError, Board, Rules, Ship
from battleship.arena.referee import play_games
from battleship.belief import optimal_turns
from battleship.players.names import BASELINES
from battleship.support.tables import Table

GAMES = 2000  # at least; every map is played equally often
BOARDS = {
    "3×3 {2}": Rules(3, 3, (2,)),
    "4×3 {2}": Rules(4, 3, (2,)),
    "4×4 {2}": Rules(4, 4, (2,)),
    "4×4 {3}": Rules(4, 4, (3,)),
    "4×4 {2,2}": Rules(4, 4, (2, 2)),
    "4×4 {3,2}": Rules(4, 4, (3, 2)),
    "the same, named": Rules(4, 4, (3, 2), sinks="named"),
}


def every_map(rules: Rules) -> list[Board]:
    spots = list(product(range(rules.width), range(rules.height), (True, False)))
    maps = []
    for choice in product(spots, repeat=len(rules.fleet)):
        ships = [Ship(x, y, n, lying) for (x, y, lying), n in zip(choice, rules.fleet, strict=True)]
        try:
            maps.append(Board(ships, rules))
        except BattleshipError:
            continue
    return maps


def main() -> None:
    rows = [[name] for name in ("optimal", *BASELINES)]
    for rules in BOARDS.values():
        best, maps = optimal_turns(rules), every_map(rules)
        rows[0].append(f"{best:.6f}")
        for row in rows[1:]:
            rounds = -(-GAMES // len(maps))
            games = play_games(row[0], maps * rounds)
            row.append(f"{np.mean([game.turns for game in games]) - best + 1e-9:+.2f}")
    Table(["player", *BOARDS], rows).show()


if __name__ == "__main__":
    main()
