"""What a player is. `next_move` is all that one needs; the other protocols are optional."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from battleship.game.rules import Result, Shot


@runtime_checkable
class Strategy(Protocol):
    """A player: the last result in, the next shot out."""

    def next_move(self, result: Result) -> tuple[int, int]:
        """Return (x, y). `Result.NONE` starts a new game.

        Under `sinks=named` alone, a sink comes with the keyword `sunk=<index in the fleet>`.
        """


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
        """One (x, y) row for each of the unfinished `games`. `sunk` is -1 where none is named."""


def ask(player: Strategy, last: Shot | None) -> tuple[int, int]:
    """Tell a player how its last shot went (None starts a game), and get its next one."""
    if last is None:
        return player.next_move(Result.NONE)
    if last.sunk is None:
        return player.next_move(last.result)
    return player.next_move(last.result, sunk=last.sunk)  # type: ignore[call-arg]
