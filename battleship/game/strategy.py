"""What a player is. `next_move` is all that one needs; the other protocols are optional."""

import inspect
from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from battleship.game.rules import Result, Rules, Shot
from battleship.support.errors import BattleshipError
from battleship.support.parts import place, summary, wanted


@runtime_checkable
class Strategy(Protocol):
    """A player: the last result in, the next shot out."""

    def next_move(self, result: Result) -> tuple[int, int]:
        """Return (x, y). `Result.NONE` starts a new game.

        Where the rules name ships, a sink comes with `sunk=<index in the fleet>`, and a named hit
        or sink with `ship=<index>`, each only if the method has a parameter of that name.
        """


Maker = Callable[[Rules, int], Strategy]  # makes a player from the rules and a seed


@runtime_checkable
class HasHeatmap(Protocol):
    """A player that can show its thinking, and so can teach."""

    def heatmap(self, history: Sequence[Shot]) -> NDArray[np.float64]:
        """A score of 0 or more for each cell, indexed [x, y], after any history.

        Higher is better. It leaves the game in progress alone.
        """


@runtime_checkable
class Batched(Protocol):
    """A player that is faster on many games at once."""

    def start_games(self, seeds: Sequence[int]) -> None:
        """Begin one game for each seed. A game's shots depend on its own seed and results alone."""

    def next_moves(
        self, games: NDArray[np.int64], results: NDArray[np.int64], sunk: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        """One (x, y) row for each of the unfinished `games`. `sunk` is -1 where none sank.

        A method with a parameter `ship` also gets the ships that hits name.
        """


@runtime_checkable
class Hosted(Strategy, Protocol):
    """A player that runs elsewhere. One stands for all the games, and the referee seeds each."""

    forgiving: bool  # whether an answer that is no move comes back as a cell off the board
    output: str | None  # the first thing that it printed in this game
    seconds: float  # spent on this game's moves

    def prepare(self, seed: int, earlier: int | None) -> str | None:
        """Set up a game that follows `earlier` others of its series; None if there is no series.

        If more games would only waste time, it returns the reason.
        """

    def close(self) -> None:
        """Release whatever runs it."""


class StrategyError(BattleshipError):
    """A player crashed, hung or gave no legal move."""


def describe(error: BaseException) -> str:
    """One line on what a player did wrong, with the place in its source."""
    if isinstance(error, StrategyError):
        return str(error)
    return f"crashed with {summary(error)}{place(error)}"


def ask(player: Strategy, last: Shot | None) -> tuple[int, int]:
    """Tell a player how its last shot went (None starts a game), and get its next one."""
    if last is None:
        return player.next_move(Result.NONE)
    names = {}
    if last.sunk is not None:
        sunk = {"sunk": last.sunk} if last.result == Result.SINK else {}
        names = wanted(player.next_move, ship=last.sunk, **sunk)
        names |= sunk if inspect.getfullargspec(player.next_move).varkw else {}
    return player.next_move(last.result, **names)


class MakesPlayers:
    """The base of `Policy`, by which one is known without loading torch."""

    def __call__(self, rules: Rules, seed: int = 0) -> Strategy:
        """The player for these rules."""
        raise NotImplementedError
