"""Where an env's maps come from."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.game.board import Board
from battleship.game.dealing import to_grids
from battleship.game.mapfile import load_maps
from battleship.game.placers import PlacerLike, as_placer
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError, warn
from battleship.support.seeds import random_state

MapsLike = str | os.PathLike[str] | Board | Sequence[Board] | None


def as_grids(
    maps: MapsLike, rules: Rules, history: Sequence[Sequence[Any]] | None = None
) -> NDArray[np.int8]:
    """A file's maps, or some boards, as the engine holds them. Each must fit any `history`."""
    if isinstance(maps, str | os.PathLike):
        maps = load_maps(maps, rules)
    boards = list(maps) if isinstance(maps, Sequence) or hasattr(maps, "__iter__") else [maps]  # type: ignore[arg-type]
    if not boards:
        raise BattleshipError("The list of maps is empty.")
    shape = (rules.width, rules.height, rules.fleet)
    for board in boards:
        if not isinstance(board, Board):
            raise BattleshipError(f"A map is a Board, not {board!r:.60}.")
        if (board.rules.width, board.rules.height, board.rules.fleet) != shape:
            raise BattleshipError("The maps have another board size or fleet than the env's rules.")
        if history or (board.rules.touching and not rules.touching):
            _replay(Board(board.ships, rules), history or ())  # Board refuses ships that touch
    if history is None and any(board.history for board in boards):  # type: ignore[union-attr]
        warn(
            "The shots already fired at a map are dropped. To keep them, add the reset option "
            "history=board.history. If you want the map alone, pass board.fresh()."
        )
    return to_grids(boards)  # type: ignore[arg-type]


def _replay(board: Board, history: Sequence[Sequence[Any]]) -> None:
    for x, y, result, *named in history:
        if board.fire(x, y) != result or named not in ([], [None], [board.history[-1].sunk]):
            raise BattleshipError(
                f"On that map, shot {board.turns} of the history has another result."
            )


class MapSource:
    """Deals by its placer from the training stream, or goes through `maps` in order, over and over.

    The games share one position in it, so no two get the same map, unless one is seeded apart.
    """

    def __init__(self, rules: Rules, maps: MapsLike = None, placer: PlacerLike = None) -> None:
        if maps is not None and placer is not None:
            raise BattleshipError("placer deals fresh maps. Leave it out, or leave out maps.")
        self.rules, self.placer = rules, as_placer(placer, rules)
        self.position = np.zeros(1, dtype=np.uint64)  # a generator's state, or the next index
        self._maps = None if maps is None else as_grids(maps, rules)
        self._apart: dict[int, NDArray[np.uint64]] = {}
        self._posterior_states: dict[int | None, NDArray[np.uint64]] = {}  # None: all games'

    def seed(self, *parts: object, game: int | None = None) -> None:
        """Start the stream that `parts` name, or go back to the first map; for all, or one game."""
        start = random_state("training", *parts) if self._maps is None else self.position * 0
        if game is None:
            self.position[:] = start
            self._apart.clear()
            self._posterior_states.clear()
        else:
            self._apart[game] = start
        self._posterior_states[game] = random_state("training", "posterior", *parts)

    def deal(self, games: NDArray[np.int64]) -> NDArray[np.int8]:
        """The next map for each of these games."""
        if not (self._apart and len(games)):
            return self._take(len(games), self.position)
        positions = [self._apart.get(game, self.position) for game in games.tolist()]
        return np.concatenate([self._take(1, position) for position in positions])

    def deal_after(
        self, games: NDArray[np.int64], history: Sequence[Sequence[Any]]
    ) -> NDArray[np.int8]:
        """For each game, a map from the posterior of these shots, with the placer as the prior.

        `maps` play no part: a planner that drew from them would be told where the ships are.
        """
        from battleship.belief.inference import posterior_grids  # compiled code that few runs need

        states = self._posterior_states
        draws = [(len(games), states[None])]
        if self._apart and len(games):
            draws = [(1, states.get(game, states[None])) for game in games.tolist()]
        return np.concatenate(
            [posterior_grids(history, self.rules, *d, self.placer) for d in draws]
        )

    def _take(self, count: int, position: NDArray[np.uint64]) -> NDArray[np.int8]:
        if self._maps is None:
            return self.placer.deal(count, position)
        picks = int(position[0]) + np.arange(count)
        position += count
        return self._maps[picks % len(self._maps)]
