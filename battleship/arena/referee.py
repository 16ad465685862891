"""Playing games. Every score comes from here, and a player is told its own results alone."""

import os
from array import array
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np

from battleship.game.board import Board
from battleship.game.rules import MISS, Result, is_whole
from battleship.game.strategy import (
    Batched,
    Hosted,
    Strategy,
    StrategyError,
    as_maker,
    ask,
    describe,
)
from battleship.support.errors import BattleshipError
from battleship.support.parts import wanted
from battleship.support.seeds import derive_seed

__all__ = ["Game", "play_games"]

BATCH = 100  # fixed, because a network's rounding may depend on the size of its batch
NOT_PLAYED = "not played"

Player = Strategy | Callable[..., Strategy] | str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Game:
    """One game. An unfinished one counts at the turn cap, and `fault` says what stopped it."""

    turns: int
    finished: bool
    cells: Sequence[int] = ()  # the shots in order, each as x + width * y
    fault: str | None = None
    output: str | None = field(default=None, compare=False)  # what a program printed first
    seconds: float = field(default=0.0, compare=False)  # spent in the player


def play_games(
    player: Player,
    maps: Sequence[Board],
    seed: int = 0,
    max_turns: int | None = None,
    first: int = 0,
    series: int | None = None,
) -> list[Game]:
    """Play each map once, in this process. The maps themselves are left unfired.

    `player` is a Strategy; or a name, a path, a class or a function `(rules, seed)`, from which one
    is made for each game, or for each `series` of so many games in a row.
    Game `i` has a seed that depends on `seed` and `first + i` alone.
    """
    return list(each_game(player, maps, seed, max_turns, first, series))


def each_game(
    player: Player,
    maps: Sequence[Board],
    seed: int,
    max_turns: int | None,
    first: int,
    series: int | None,
) -> Generator[Game, None, None]:
    """The games of `play_games`, each as soon as it ends."""
    if not maps:
        return
    if series is not None and not (is_whole(series) and series >= 1):
        raise BattleshipError(f"series must be a whole number of 1 or more, not {series!r}.")
    rules = maps[0].rules
    cap = rules.turn_cap if max_turns is None else max_turns
    seeds = [derive_seed("game", seed, first + index) for index in range(len(maps))]
    make = as_maker(player)
    sample = make(rules, seeds[0])
    if isinstance(sample, Hosted):
        with ExitStack() as stack:
            if sample is not player:
                stack.callback(sample.close)
            yield from _play_hosted(sample, maps, seeds, cap, series)
    elif isinstance(sample, Batched):
        for at in range(0, len(maps), BATCH):
            yield from _play_batch(sample, maps[at : at + BATCH], seeds[at : at + BATCH], cap)
    else:
        for index, board in enumerate(maps):
            if index % (series or 1) == 0:
                sample = make(rules, seeds[index])
            yield _play(sample, board, cap)


def _fire(board: Board, move: Any) -> Result:
    try:
        x, y = move
    except (TypeError, ValueError):
        raise StrategyError(f"returned {move!r:.60}, not (x, y)") from None
    try:
        return board.fire(x, y)
    except BattleshipError as error:
        raise StrategyError(f"fired an illegal shot: {error}") from None


def _record(board: Board, cap: int, seconds: float, error: str | None = None) -> Game:
    width = board.rules.width
    cells = array("H", [x + width * y for x, y, _, _ in board.history])
    if board.won:
        return Game(board.turns, True, cells, seconds=seconds)
    if error:
        return Game(cap, False, cells, f"turn {board.turns + 1}: {error}", seconds=seconds)
    repeats = len(cells) - len(set(cells))
    fault = f"turn {cap}: reached the turn cap" + (f" with {repeats} repeats" if repeats else "")
    return Game(cap, False, cells, fault, seconds=seconds)


def _play(player: Strategy, hidden: Board, cap: int) -> Game:
    board, seconds = hidden.fresh(), 0.0
    history, last = board.history, None
    try:
        for _ in range(cap):
            start = perf_counter()
            move = (
                player.next_move(last.result) if last and last.sunk is None else ask(player, last)
            )
            seconds += perf_counter() - start
            result = _fire(board, move)
            if result != MISS and board.won:
                break
            last = history[-1]
    except (Exception, SystemExit) as error:  # one player's bug must not cost the other games
        return _record(board, cap, seconds, describe(error))
    return _record(board, cap, seconds)


def _play_hosted(
    program: Hosted, maps: Sequence[Board], seeds: Sequence[int], cap: int, series: int | None
) -> Iterator[Game]:
    for index, (board, seed) in enumerate(zip(maps, seeds, strict=True)):
        if reason := program.reason_to_stop():
            yield Game(cap, False, fault=f"{NOT_PLAYED}: {reason}")
            continue
        program.seed, program.earlier = seed, index % series if series else None
        game = _play(program, board, cap)
        yield Game(
            game.turns, game.finished, game.cells, game.fault, program.output, program.seconds
        )


def _play_batch(
    player: Batched, maps: Sequence[Board], seeds: Sequence[int], cap: int
) -> list[Game]:
    boards = [board.fresh() for board in maps]
    live = np.arange(len(boards), dtype=np.int64)
    results, ships = np.full_like(live, Result.NONE), np.full_like(live, -1)
    seconds = np.zeros(len(boards))
    errors: dict[int, str] = {}
    player.start_games(seeds)
    takes_ships = bool(wanted(player.next_moves, ship=None))
    while len(live):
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
        going: list[int] = []
        for game, move in moves:
            board = boards[game]
            try:
                result = _fire(board, move)
            except StrategyError as error:
                errors[game] = str(error)
                continue
            if (result == MISS or not board.won) and len(board.history) < cap:
                ship = board.history[-1].sunk
                going += game, int(result), -1 if ship is None else ship
        live, results, ships = np.array(going, dtype=np.int64).reshape(-1, 3).T.copy()
    return [_record(b, cap, float(seconds[i]), errors.get(i)) for i, b in enumerate(boards)]
