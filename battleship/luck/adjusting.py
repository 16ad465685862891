"""A game's turns, less the luck of its shots."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from battleship.belief.placements import Bits, Floats, Ints
from battleship.game.board import Board
from battleship.game.histories import Histories
from battleship.game.rules import HIT, MISS
from battleship.luck.value import Outlook, Value
from battleship.support.errors import BattleshipError
from battleship.support.seeds import random_state

SAMPLES = 100
LONE_HITS = 3


class Played(Protocol):
    """A game, such as the referee's."""

    @property
    def turns(self) -> int:
        """Its score."""

    @property
    def cells(self) -> Sequence[int]:
        """Its shots in order."""


def review(
    value: Value, hidden: Board, cells: Iterable[int], state: Bits, samples: int
) -> tuple[Outlook, Ints]:
    """The outlook before each shot of a game, and the outcomes. Repeats hold no luck, and go."""
    rules, board = value.rules, hidden.fresh()
    if board.rules != rules:
        raise BattleshipError("These maps have other rules than the value. Use value_for.")
    fired = list(dict.fromkeys(map(int, cells)))
    for cell in fired:
        board.fire(cell % rules.width, cell // rules.width)
    results = np.array([shot.result for shot in board.history], dtype=np.int64)
    ships = np.array([-1 if shot.sunk is None else shot.sunk for shot in board.history], np.int64)
    turns = np.arange(len(fired))
    before = Histories(rules, len(fired))  # row t holds the first t shots
    earlier = turns < turns[:, None]
    before.results[:, fired] = earlier * results
    before.times[:, fired] = earlier * (turns + 1)
    before.names[:, fired] = np.where(earlier, ships, -1)
    outlook = value.look_ahead(before, turns, fired, state, samples)
    return outlook, outlook.outcomes(results, ships)


def _while_purposeful(hidden: Board, cells: Sequence[int]) -> Sequence[int]:
    """A game's shots, until the player is mostly missing while it leaves several lone hits be.

    From there on the value is no guide, and the hits' many explanations are slow to go through.
    Where to stop depends on earlier results alone, so stopping adds no bias.
    """
    rules, board = hidden.rules, hidden.fresh()
    limit = LONE_HITS + (rules.fleet.count(1) if rules.sinks == "silent" else 0)
    struck, lone = set[tuple[int, int]](), set[tuple[int, int]]()
    for turn, cell in enumerate(cells):
        if len(lone) >= limit and turn > 2 * len(struck):
            return cells[:turn]
        y, x = divmod(int(cell), rules.width)
        if (result := board.fire(x, y)) != MISS and (x, y) not in struck:
            beside = {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)}
            lone -= beside
            if result == HIT and not beside & struck:
                lone.add((x, y))
            struck.add((x, y))
    return cells


def adjusted_turns(
    value: Value,
    maps: Sequence[Board],
    games: Sequence[Played],
    seed: int = 0,
    first: int = 0,
    samples: int = SAMPLES,
) -> Floats:
    """Each game's turns less its luck: the same mean over the rules' maps, with far less spread.

    Repeats and the penalty of an unfinished game stay in the score. Game `i` is sampled with a seed
    that depends on `seed` and `first + i` alone. More `samples` leave less noise.

    ```python
    maps = generate_maps(100)
    scores = adjusted_turns(value_for("contest"), maps, play_games("density", maps))
    ```
    """
    if samples == 0:
        raise BattleshipError("samples=0 would bias the scores. Give 1 or more.")
    if len(maps) != len(games):
        raise BattleshipError(f"There are {len(maps)} maps for {len(games)} games.")
    adjusted = np.empty(len(games))
    for index, (board, game) in enumerate(zip(maps, games, strict=True)):
        state = random_state("luck", seed, first + index)
        outlook, outcomes = review(
            value, board, _while_purposeful(board, game.cells), state, samples
        )
        adjusted[index] = game.turns - outlook.luck(outcomes).sum()
    return adjusted
