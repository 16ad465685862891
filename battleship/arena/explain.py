"""Where a player's turns go, and how much hit chance each of its shots gave up."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from battleship.arena.referee import Game
from battleship.game.board import Board
from battleship.game.histories import Histories
from battleship.game.rules import UNKNOWN

# One row for each shot. `chance` and `best` are the estimated posterior's hit chances for the
# cell fired at and for the likeliest cell; `finishing` says that a damaged ship was afloat.
SHOT = np.dtype([("finishing", np.bool_), ("chance", np.float32), ("best", np.float32)])


def explain_games(maps: Sequence[Board], games: Sequence[Game]) -> list[NDArray[np.void]]:
    """Replay the games side by side, judging each shot by what was known before it."""
    from battleship.belief.batch import estimate_batch  # compiled code that few runs need

    rules = maps[0].rules
    boards = [board.fresh() for board in maps]
    histories = Histories(rules, len(games))
    lengths = np.array([len(game.cells) for game in games])
    shots = np.zeros((len(games), lengths.max()), dtype=SHOT)
    damage = np.zeros((len(games), len(rules.fleet)), dtype=np.int64)
    for turn in range(lengths.max()):
        live = np.flatnonzero(lengths > turn)
        cells = [games[game].cells[turn] for game in live.tolist()]
        fresh = histories.results[live] == UNKNOWN
        chances = np.clip(estimate_batch(histories, live).sum(axis=1), 0, 1) * fresh
        shots["chance"][live, turn] = chances[np.arange(len(live)), cells]
        shots["best"][live, turn] = chances.max(axis=1)
        shots["finishing"][:, turn] = ((damage > 0) & (damage < rules.fleet)).any(axis=1)
        for row, (game, cell) in enumerate(zip(live.tolist(), cells, strict=True)):
            board, (y, x) = boards[game], divmod(cell, rules.width)
            histories.add(game, cell, board.fire(x, y), board.history[-1].sunk)
            if (ship := board.ship_at(x, y)) is not None and fresh[row, cell]:
                damage[game, ship] += 1
    return [row[:length].copy() for row, length in zip(shots, lengths, strict=True)]
