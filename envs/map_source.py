"""Where an env's maps come from."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from battleship.game.board import Board
from battleship.game.dealing import to_grids
from battleship.game.mapfile import load_maps
from battleship.game.placers import PlacerLike, as_placer
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError
from battleship.support.seeds import random_state

MapsLike = str | os.PathLike[str] | Board | Sequence[Board] | None


def as_grids(maps: MapsLike, rules: Rules) -> NDArray[np.int8]:
    """A file's maps, or some boards, as the engine holds them."""
    if isinstance(maps, str | os.PathLike):
        return to_grids(load_maps(maps, rules))
    boards = list(maps) if isinstance(maps, Sequence) or hasattr(maps, "__iter__") else [maps]  # type: ignore[arg-type]
    if not boards:
        raise BattleshipError("The list of maps is empty.")
    shape = (rules.width, rules.height, rules.fleet)
    for board in boards:
        if not isinstance(board, Board):
            raise BattleshipError(f"A map is a Board, not {board!r:.60}.")
        if (board.rules.width, board.rules.height, board.rules.fleet) != shape:
            raise BattleshipError("The maps have another board size or fleet than the env's rules.")
        if board.rules.touching and not rules.touching:
            Board(board.ships, rules)  # refuses ships that touch
    return to_grids(boards)  # type: ignore[arg-type]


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

    def seed(self, *parts: object, game: int | None = None) -> None:
        """Start the stream that `parts` name, or go back to the first map; for all, or one game."""
        start = random_state("training", *parts) if self._maps is None else self.position * 0
        if game is None:
            self.position[:] = start
            self._apart.clear()
        else:
            self._apart[game] = start

    def deal(self, games: NDArray[np.int64]) -> NDArray[np.int8]:
        """The next map for each of these games."""
        if not (self._apart and len(games)):
            return self._take(len(games), self.position)
        positions = [self._apart.get(game, self.position) for game in games.tolist()]
        return np.concatenate([self._take(1, position) for position in positions])

    def _take(self, count: int, position: NDArray[np.uint64]) -> NDArray[np.int8]:
        if self._maps is None:
            return self.placer.deal(count, position)
        picks = int(position[0]) + np.arange(count)
        position += count
        return self._maps[picks % len(self._maps)]
