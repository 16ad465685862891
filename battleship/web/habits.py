"""What `adaptive` has learned about a person, in a form for that person."""

from functools import lru_cache

import numpy as np

from battleship.baselines.adaptive import Adaptive
from battleship.baselines.opponent_model import usual
from battleship.game.rules import Rules, Shot
from battleship.game.spots import Floats, cover, margins, spots

NOTABLE = 1.25  # times the usual share


@lru_cache(maxsize=64)  # each move of a match asks again
def learn_habits(
    games: tuple[tuple[Shot, ...], ...], rules: Rules
) -> tuple[int, Floats, list[str]]:
    """From the opponent's own shots in these games.

    It gives the games that counted, the chance of a ship on each [x, y] of the next fleet, and a
    sentence for each habit.
    """
    player, table, plain = Adaptive(rules), spots(rules), usual(rules).chances
    player.remember(*games)
    memory = player.memory
    expected = plain * memory.placer().weights
    expected *= np.bincount(table.ship_kinds)[table.kinds] / table.per_kind(expected)
    chances = cover(rules, expected)
    if recalled := memory.recalled(np.zeros(rules.cells, dtype=np.int8)):
        settled, ships = (cells.reshape(rules.height, rules.width).T for cells in recalled)
        chances = (1 - settled) * chances + ships
    on_rim = margins(rules)[1] == 0
    rim = expected[on_rim].sum() / plain[on_rim].sum()
    habits = {
        "You like to lay ships along the edge.": rim > NOTABLE,
        "You keep ships away from the edge.": rim < 1 / NOTABLE,
        "You keep your ships apart.": memory.care > 0.5,
        "You use the same fleet again.": memory.again > 0.25,
    }
    found = [sentence for sentence, holds in habits.items() if holds]
    return memory.games, chances.clip(0, 0.9999), found
