"""Where a player's turns go: each shot's hit chance, and its grade in turns."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from battleship.arena.referee import Game
from battleship.game.board import Board
from battleship.game.histories import Histories
from battleship.game.rules import HIT, UNKNOWN

if TYPE_CHECKING:
    from battleship.luck import Value

SHOT = np.dtype(
    [
        ("finishing", np.bool_),  # a damaged ship was afloat
        ("result", np.int8),
        ("chance", np.float32),  # of a hit, by the posterior's fast estimate
        ("best", np.float32),  # the same for the likeliest cell
        ("lost", np.float64),  # see `luck.Grades`; these two are NaN under rules with no value
        ("luck", np.float64),
    ]
)


def explain_game(
    hidden: Board, game: Game, value: "Value | None" = None, seed: int = 0, number: int = 0
) -> NDArray[np.void]:
    """A SHOT for each shot, judged by what was known before it.

    With a `value`, one more may follow, whose result is NONE. It loses the turns without a shot.
    """
    from battleship.belief.batch import estimate_batch  # compiled code that few runs need
    from battleship.luck import grade_shots

    rules, cells = hidden.rules, np.array(game.cells, dtype=np.int64)
    positions = Histories.by_turn(hidden.replay(game.cells).history, rules)
    turns, rows = np.arange(len(cells)), np.zeros(len(positions), dtype=SHOT)
    for ship in hidden.ships:
        hit = positions.results[:, [rules.cell(x, y) for x, y in ship.cells]] >= HIT
        rows["finishing"] |= hit.any(axis=1) & ~hit.all(axis=1)
    unfired = positions.results[turns] == UNKNOWN
    chances = estimate_batch(positions, turns).sum(axis=1).clip(0, 1) * unfired
    rows["chance"][turns], rows["best"][turns] = chances[turns, cells], chances.max(axis=1)
    rows["result"][turns] = positions.last_result[1:]
    if value is None:
        rows["lost"] = rows["luck"] = np.nan
        return rows[: len(cells)]
    grades = grade_shots(value, hidden, game, seed, number)
    rows = rows[: len(grades.lost)]
    rows["lost"], rows["luck"] = grades.lost, grades.luck
    return rows
