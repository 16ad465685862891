"""How long to learn a value on demand.

It counts work and never reads the clock, so that the same rules always give the same value. A unit
of work is about a millisecond.
"""

from functools import lru_cache

import numpy as np

from battleship.belief.estimate import full_estimate
from battleship.belief.placements import placements, position_of
from battleship.game.histories import Histories
from battleship.game.placers import generate_maps
from battleship.game.rules import Rules
from battleship.luck.chances import BLOCK, Unavailable, sampling_for
from battleship.luck.training import SAMPLES, play

WORK, PILOT_WORK, PILOT_GAMES = 35_000, 1500, 20
MOST_GAMES, FEWEST_GAMES = 3000, 100
GAME_WORK_PER_REPLAY, MOST_REPLAYS = 15, 8  # costly games are learned from more often


@lru_cache(maxsize=16)
def game_work(rules: Rules) -> float:
    """The work of playing and adjusting one game, which mostly goes on explaining the hits."""
    table, sampling, ships = placements(rules), sampling_for(rules), len(rules.fleet)
    draws = (BLOCK + SAMPLES) / sampling.fit
    each_shot = 0.05 + rules.cells / 8000 + len(table.kinds) / 20_000 + draws * ships / 200_000
    rng, work = np.random.default_rng(0), []
    for board in generate_maps(PILOT_GAMES, 0, rules, stream="pilot"):
        game, explanations = Histories(rules, 1), 0
        for cell in play(board, rng):
            explanations += len(full_estimate(table, position_of(game), None, False).layouts)
            board.fire(cell % rules.width, cell // rules.width)
            game.add(0, cell, *board.history[-1][2:])
        work.append(1 + board.turns * each_shot + explanations * ships / 2000)
        if sum(work) > PILOT_WORK:
            break
    return sum(work) / len(work)


def training_size(rules: Rules) -> tuple[int, int]:
    """The games to learn from, and the replays for each. It may raise `Unavailable`."""
    work = game_work(rules)
    if work * FEWEST_GAMES > WORK:
        raise Unavailable(
            f"With {len(rules.fleet)} ships on a {rules.width}x{rules.height} board, the hits have "
            f"so many explanations that a game would take about {work / 1000:.1f} s to adjust."
        )
    enough = rules.cells * max(15, 0.3 * rules.cells)
    replays = min(1 + int(work / GAME_WORK_PER_REPLAY), MOST_REPLAYS)
    return int(min(enough, MOST_GAMES, WORK / work)), replays
