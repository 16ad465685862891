"""Playing games. Every score comes from here, and a player is told its own results alone."""

import os
from array import array
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, Literal, NamedTuple

import numpy as np

from battleship.game.board import Board
from battleship.game.rules import MISS, Result, Shot, is_whole
from battleship.game.strategy import (
    Batched,
    Hosted,
    Strategy,
    StrategyError,
    as_maker,
    ask,
    describe,
)
from battleship.support.errors import BattleshipError, unknown
from battleship.support.parts import wanted
from battleship.support.seeds import derive_seed

__all__ = ["Game", "play_games"]

BATCH = 100  # fixed, because a network's rounding may depend on the size of its batch
NOT_PLAYED = "not played"

Player = Strategy | Callable[..., Strategy] | str | os.PathLike[str]
Illegal = Literal["forfeit", "waste"]


@dataclass(frozen=True, slots=True)
class Game:
    """One game. An unfinished one counts at the turn cap, and `fault` says what stopped it."""

    turns: int
    finished: bool
    cells: Sequence[int] = ()  # the shots in order, each as x + width * y
    fault: str | None = None
    output: str | None = field(default=None, compare=False)  # what a program printed first
    seconds: float = field(default=0.0, compare=False)  # spent in the player
    wasted: Sequence[int] = ()  # the turns, from 0, whose move was no cell; they aren't in `cells`


class _Limits(NamedTuple):
    turns: int
    seconds: float
    forgiving: bool  # a move that is no cell costs a turn, and not the game

    def overrun(self) -> str:
        return f"used up the {self.seconds:g} s that it has for a game"


def play_games(
    player: Player,
    maps: Sequence[Board],
    seed: int = 0,
    max_turns: int | None = None,
    first: int = 0,
    series: int | None = None,
    illegal: Illegal = "forfeit",
    game_timeout: float | None = None,
) -> list[Game]:
    """Play each map once, in this process. The maps themselves are left unfired.

    Args:
        player: A Strategy; or a name, a path, a class or a function `(rules, seed)`, from which one
            is made for each game or series.
        maps: The boards to play, all under the same rules.
        seed: With `first + i`, it alone fixes the seed of game `i`.
        max_turns: Where a game is stopped. By default, ten times the cells.
        first: The number of the first game.
        series: One instance of the player plays so many games in a row.
        illegal: With "waste", a move that is no cell costs a turn and answers miss.
        game_timeout: The seconds that the player has for a game. It is checked after each move.

    Example:
        ```python
        games = play_games("parity", generate_maps(20))
        print([game.turns for game in games])
        ```
    """
    return list(each_game(player, maps, seed, max_turns, first, series, illegal, game_timeout))


def each_game(
    player: Player,
    maps: Sequence[Board],
    seed: int,
    max_turns: int | None,
    first: int,
    series: int | None,
    illegal: Illegal,
    game_timeout: float | None,
) -> Generator[Game, None, None]:
    """The games of `play_games`, each as soon as it ends."""
    if illegal not in ("forfeit", "waste"):
        raise unknown("illegal", illegal, ("forfeit", "waste"))
    if not maps:
        return
    if series is not None and not (is_whole(series) and series >= 1):
        raise BattleshipError(f"series must be a whole number of 1 or more, not {series!r}.")
    rules = maps[0].rules
    cap = rules.turn_cap if max_turns is None else max_turns
    limits = _Limits(cap, game_timeout or float("inf"), illegal == "waste")
    seeds = [derive_seed("game", seed, first + index) for index in range(len(maps))]
    make = as_maker(player)
    sample = make(rules, seeds[0])
    if isinstance(sample, Hosted):
        with ExitStack() as stack:
            if sample is not player:
                stack.callback(sample.close)
            yield from _play_hosted(sample, maps, seeds, limits, series)
    elif isinstance(sample, Batched):
        for at in range(0, len(maps), BATCH):
            yield from _play_batch(sample, maps[at : at + BATCH], seeds[at : at + BATCH], limits)
    else:
        for index, board in enumerate(maps):
            if index % (series or 1) == 0:
                sample = make(rules, seeds[index])
            yield _play(sample, board, limits)


def _fire(board: Board, move: Any, forgiving: bool, wasted: list[int]) -> Shot:
    """The shot with its result. A move that is forgiven leaves the board as it is."""
    try:
        x, y = move
        board.fire(x, y)
    except (TypeError, ValueError) as error:
        if forgiving:
            wasted.append(board.turns + len(wasted))
            return Shot(-1, -1, Result.MISS)
        if isinstance(error, BattleshipError):
            raise StrategyError(f"fired an illegal shot: {error}") from None
        raise StrategyError(f"returned {move!r:.60}, not (x, y)") from None
    return board.history[-1]


def _record(board: Board, cap: int, seconds: float, wasted: list[int], error: str | None) -> Game:
    width, turns = board.rules.width, board.turns + len(wasted)
    cells = array("H", [x + width * y for x, y, _, _ in board.history])
    if board.won:
        return Game(turns, True, cells, None, None, seconds, tuple(wasted))
    if not error:
        repeats = len(cells) - len(set(cells))
        turns, error = cap - 1, "reached the turn cap" + f" with {repeats} repeats" * (repeats > 0)
    return Game(cap, False, cells, f"turn {turns + 1}: {error}", None, seconds, tuple(wasted))


def _play(player: Strategy, hidden: Board, limits: _Limits, hosted: Hosted | None = None) -> Game:
    board, seconds, wasted = hidden.fresh(), 0.0, list[int]()
    (cap, budget, forgiving), last, fault = limits, None, None
    try:
        for _ in range(cap):
            start = perf_counter()
            move = (
                player.next_move(last.result) if last and last.sunk is None else ask(player, last)
            )
            seconds = hosted.seconds if hosted else seconds + perf_counter() - start
            if seconds > budget:
                raise StrategyError(limits.overrun())
            last = _fire(board, move, forgiving, wasted)
            if last.result != MISS and board.won:
                break
    except (Exception, SystemExit) as error:  # one player's bug must not cost the other games
        fault = describe(error)
    return _record(board, cap, seconds, wasted, fault)


def _play_hosted(
    program: Hosted,
    maps: Sequence[Board],
    seeds: Sequence[int],
    limits: _Limits,
    series: int | None,
) -> Iterator[Game]:
    program.forgiving = limits.forgiving
    for index, (board, seed) in enumerate(zip(maps, seeds, strict=True)):
        if reason := program.reason_to_stop():
            yield Game(limits.turns, False, fault=f"{NOT_PLAYED}: {reason}")
            continue
        program.seed, program.earlier = seed, index % series if series else None
        game = _play(program, board, limits, program)
        yield replace(game, output=program.output)


def _play_batch(
    player: Batched, maps: Sequence[Board], seeds: Sequence[int], limits: _Limits
) -> list[Game]:
    boards = [board.fresh() for board in maps]
    live = np.arange(len(boards), dtype=np.int64)
    results, ships = np.full_like(live, Result.NONE), np.full_like(live, -1)
    seconds = np.zeros(len(boards))
    errors: dict[int, str] = {}
    wasted: list[list[int]] = [[] for _ in boards]
    (cap, budget, forgiving), turn = limits, 0
    player.start_games(seeds)
    takes_ships = bool(wanted(player.next_moves, ship=None))
    while len(live) and (turn := turn + 1) <= cap:
        start = perf_counter()
        try:
            sunk = np.where(results == Result.SINK, ships, -1)
            chosen = player.next_moves(
                live, results, sunk, **{"ship": ships} if takes_ships else {}
            )
            moves = list(zip(live.tolist(), chosen.tolist(), strict=True))
        except Exception as error:
            errors |= dict.fromkeys(live.tolist(), describe(error))
            break
        seconds[live] += (perf_counter() - start) / len(live)
        if seconds[live[0]] > budget:  # the games that go on have all had the same share
            errors |= dict.fromkeys(live.tolist(), limits.overrun())
            break
        going: list[int] = []
        for game, move in moves:
            board = boards[game]
            try:
                _, _, result, ship = _fire(board, move, forgiving, wasted[game])
            except StrategyError as error:
                errors[game] = str(error)
                continue
            if result == MISS or not board.won:
                going += game, int(result), -1 if ship is None else ship
        live, results, ships = np.array(going, dtype=np.int64).reshape(-1, 3).T.copy()
    return [
        _record(b, cap, float(seconds[i]), wasted[i], errors.get(i)) for i, b in enumerate(boards)
    ]
