"""A game's turns, less the luck of its shots; and each shot's grade in turns."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from battleship.belief.placements import Bits, Floats, Ints
from battleship.game.board import Board
from battleship.game.histories import Histories
from battleship.game.rules import HIT, MISS, Result
from battleship.luck.chances import hit_chances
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
    if hidden.rules != value.rules:
        raise BattleshipError("These maps have other rules than the value. Use value_for.")
    fired = list(dict.fromkeys(map(int, cells)))
    history = hidden.replay(fired).history
    before = Histories.by_turn(history, value.rules)
    outlook = value.look_ahead(before, np.arange(len(fired)), fired, state, samples)
    results, ships = before.results[-1, fired], before.names[-1, fired].astype(np.int64)
    return outlook, outlook.outcomes(results, ships)


def _while_purposeful(hidden: Board, cells: Sequence[int]) -> Sequence[int]:
    """A game's shots, until the player is mostly missing while it leaves several lone hits be.

    From there on the value is no guide, and the hits' many explanations are slow to go through.
    Where to stop depends on earlier results alone, so stopping adds no bias.
    """
    rules = hidden.rules
    limit = LONE_HITS + (rules.fleet.count(1) if rules.sinks == "silent" else 0)
    struck, lone = set[tuple[int, int]](), set[tuple[int, int]]()
    for turn, (x, y, result, _) in enumerate(hidden.replay(cells).history):
        if len(lone) >= limit and turn > 2 * len(struck):
            return cells[:turn]
        if result != MISS and (x, y) not in struck:
            beside = {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)}
            lone -= beside
            if result == HIT and not beside & struck:
                lone.add((x, y))
            struck.add((x, y))
    return cells


def _luck(
    value: Value, hidden: Board, cells: Sequence[int], seed: int, number: int, samples: int
) -> Floats:
    """The luck of a game's shots, without the repeats, for as long as it plays with purpose."""
    if samples == 0:
        raise BattleshipError("samples=0 would bias the scores. Give 1 or more.")
    cells, state = _while_purposeful(hidden, cells), random_state("luck", seed, number)
    outlook, outcomes = review(value, hidden, cells, state, samples)
    return outlook.luck(outcomes)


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
    if len(maps) != len(games):
        raise BattleshipError(f"There are {len(maps)} maps for {len(games)} games.")
    adjusted = np.empty(len(games))
    for index, (board, game) in enumerate(zip(maps, games, strict=True)):
        luck = _luck(value, board, game.cells, seed, first + index, samples)
        adjusted[index] = game.turns - luck.sum()
    return adjusted


class Grades(NamedTuple):
    """A game's shots, graded in turns: `turns = par + lost.sum() + luck.sum()`.

    The arrays have an entry for each shot. A game that was not won, or that has turns without a
    shot, has one more at the end: its result is `Result.NONE`, and it loses the rest of the score.
    """

    par: float  # the turns that a strong player expects to need on an empty board
    results: Ints
    lost: Floats  # the turns that the choice of this cell gave away; 1 for a repeat
    luck: Floats  # the turns that its result cost beyond those expected; below 0 is good luck
    chances: Floats  # of a hit or a sink, by the fast estimate; 0 for a repeat


def grade_shots(
    value: Value,
    hidden: Board,
    game: Played,
    seed: int = 0,
    number: int = 0,
    samples: int = SAMPLES,
) -> Grades:
    """Grade each shot of a game on the map `hidden`, as a chess engine grades moves.

    A shot costs its turn, less the fall in the turns still to come. That cost is its luck plus what
    it lost. The luck is that which `adjusted_turns` takes out of game `number` under this `seed`,
    so a shot that is left unadjusted there has its whole cost in `lost`.

    ```python
    maps = generate_maps(1)
    grades = grade_shots(value_for("contest"), maps[0], play_games("parity", maps)[0])
    worst_turn = grades.lost.argmax() + 1
    ```
    """
    adjusted = _luck(value, hidden, game.cells, seed, number, samples)
    board, cells = hidden.replay(game.cells), np.array(game.cells, dtype=np.int64)
    positions, turns = Histories.by_turn(board.history, value.rules), np.arange(len(cells) + 1)
    hits_to_come = sum(value.rules.fleet) - (positions.results >= HIT).sum(axis=1)
    to_come = value(value.features(positions, turns)) + hits_to_come
    luck, first_shots = np.zeros(len(cells)), np.flatnonzero(~positions.last_repeated[1:])
    luck[first_shots[: len(adjusted)]] = adjusted
    lost = 1 + np.diff(to_come) - luck
    chances = hit_chances(positions, turns[:-1], cells, random_state(), samples=0).clip(0, 1)
    results = positions.last_result[1:]
    if game.turns != len(cells) or not board.won:
        lost = np.append(lost, game.turns - len(cells) - to_come[-1])
        results = np.append(results, Result.NONE)
        luck, chances = np.append(luck, 0), np.append(chances, 0)
    return Grades(float(to_come[0]), results, lost, luck, chances)
