"""Playing games. Every score comes from here, and a player is told its own results alone."""

import os
from array import array
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from math import inf
from time import perf_counter
from typing import Any, Literal

import numpy as np

from battleship.arena.spec import PlayerSpec, is_instance, player_spec
from battleship.game.board import Board
from battleship.game.rules import MISS, Result, Rules, Shot, is_whole
from battleship.game.strategy import Batched, Hosted, Strategy, StrategyError, ask, describe
from battleship.support.errors import BattleshipError, ModelError, unknown
from battleship.support.generators import global_generators_kept
from battleship.support.parts import wanted
from battleship.support.seeds import derive_seed

__all__ = ["Game", "play_games"]

BATCH = 100  # fixed, because a network's rounding may depend on the size of its batch
NOT_PLAYED = "not played"
OUT_OF_TIME = "used up the {:g} s that it has for a game"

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


@dataclass(frozen=True)
class Settings:
    """How games are played. `workers` and `backend` change the speed alone."""

    seed: int = 0
    max_turns: int | None = None
    workers: int | None = None
    backend: Literal["local", "ray"] = "local"
    explain: bool = False
    adjust: bool = False  # also score with the luck taken out
    series: int | None = None  # one instance of a player plays so many games in a row
    illegal: Illegal = "forfeit"  # or "waste": a move that is no cell costs only a turn
    game_timeout: float | None = None  # the seconds that a player has for a whole game

    def __post_init__(self) -> None:
        if self.illegal not in ("forfeit", "waste"):
            raise unknown("illegal", self.illegal, ("forfeit", "waste"))
        if self.series is not None and not (is_whole(self.series) and self.series >= 1):
            raise BattleshipError(
                f"series must be a whole number of 1 or more, not {self.series!r}."
            )

    def cap(self, rules: Rules) -> int:
        """Where a game is stopped."""
        return rules.turn_cap if self.max_turns is None else self.max_turns

    @property
    def chunk_size(self) -> int:
        """The most games in a chunk. No series is split."""
        series = self.series or 1
        return max(BATCH // series, 1) * series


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
            is made for each game or series. It plays the same games as in `evaluate`.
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
    settings = Settings(seed, max_turns, series=series, illegal=illegal, game_timeout=game_timeout)
    spec = player_spec(player)
    # Making a player seeds the global generators. An instance goes on drawing from the caller's.
    with nullcontext() if is_instance(spec.target) else global_generators_kept():
        return list(each_game(spec, maps, settings, first))


def each_game(
    spec: PlayerSpec, maps: Sequence[Board], settings: Settings, first: int
) -> Generator[Game, None, None]:
    """The games of `play_games`, each as soon as it ends."""
    if not maps:
        return
    rules, series = maps[0].rules, settings.series
    seeds = [derive_seed("game", settings.seed, first + index) for index in range(len(maps))]
    made = spec(rules, seeds[0])
    if isinstance(made, Hosted):
        made.forgiving = settings.illegal == "waste"
        with nullcontext() if made is spec.target else closing(made):
            for index, board in enumerate(maps):
                if reason := made.prepare(seeds[index], index % series if series else None):
                    yield Game(settings.cap(rules), False, fault=f"{NOT_PLAYED}: {reason}")
                else:
                    yield replace(_play(made, board, settings, made), output=made.output)
    elif isinstance(made, Batched):
        for at in range(0, len(maps), BATCH):
            yield from _play_batch(made, maps[at : at + BATCH], seeds[at : at + BATCH], settings)
    else:
        for index, board in enumerate(maps):
            if index and index % (series or 1) == 0:
                made = spec(rules, seeds[index])
            yield _play(made, board, settings)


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
        turns, error = cap - 1, "reached the turn cap"
        if repeats:
            error += f" with {repeats} repeats"
    return Game(cap, False, cells, f"turn {turns + 1}: {error}", None, seconds, tuple(wasted))


def _play(
    player: Strategy, hidden: Board, settings: Settings, hosted: Hosted | None = None
) -> Game:
    board, seconds, wasted = hidden.fresh(), 0.0, list[int]()
    cap, budget = settings.cap(board.rules), settings.game_timeout or inf
    forgiving, last, fault = settings.illegal == "waste", None, None
    try:
        for _ in range(cap):
            start = perf_counter()
            move = (
                player.next_move(last.result) if last and last.sunk is None else ask(player, last)
            )
            seconds = hosted.seconds if hosted else seconds + perf_counter() - start
            if seconds > budget:
                raise StrategyError(OUT_OF_TIME.format(budget))
            last = _fire(board, move, forgiving, wasted)
            if last.result != MISS and board.won:
                break
    except ModelError:
        raise
    except (Exception, SystemExit) as error:  # one player's bug must not cost the other games
        fault = describe(error)
    return _record(board, cap, seconds, wasted, fault)


def _play_batch(
    player: Batched, maps: Sequence[Board], seeds: Sequence[int], settings: Settings
) -> list[Game]:
    boards = [board.fresh() for board in maps]
    live = np.arange(len(boards), dtype=np.int64)
    results, ships = np.full_like(live, Result.NONE), np.full_like(live, -1)
    seconds = np.zeros(len(boards))
    errors: dict[int, str] = {}
    wasted: list[list[int]] = [[] for _ in boards]
    cap, budget = settings.cap(maps[0].rules), settings.game_timeout or inf
    forgiving, turn = settings.illegal == "waste", 0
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
        except ModelError:
            raise
        except Exception as error:
            errors |= dict.fromkeys(live.tolist(), describe(error))
            break
        seconds[live] += (perf_counter() - start) / len(live)
        if seconds[live[0]] > budget:  # the games that go on have all had the same share
            errors |= dict.fromkeys(live.tolist(), OUT_OF_TIME.format(budget))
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
