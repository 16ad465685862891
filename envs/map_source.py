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
from battleship.support.errors import BattleshipError
from battleship.support.seeds import random_state

MapsLike = str | os.PathLike[str] | Board | Sequence[Board] | None


def as_boards(
    maps: MapsLike, rules: Rules, history: Sequence[Sequence[Any]] | None = None
) -> list[Board]:
    """A file's maps, or some boards. Each must fit the rules, and any `history` or else its own."""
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
        shots = board.history if history is None else history
        if shots or (board.rules.touching and not rules.touching):
            _replay(Board(board.ships, rules), shots)  # Board refuses ships that touch
    return boards  # type: ignore[return-value]


def as_grids(maps: MapsLike, rules: Rules) -> NDArray[np.int8]:
    """Maps to play from their first shot, as the engine holds them."""
    boards = as_boards(maps, rules, history=())
    if any(board.history for board in boards):
        raise BattleshipError(
            "A board has been fired at, and its shots would be lost here. Pass board.fresh()."
        )
    return to_grids(boards)


def _replay(board: Board, history: Sequence[Sequence[Any]]) -> None:
    for x, y, result, *named in history:
        if board.fire(x, y) != result or named not in ([], [None], [board.history[-1].sunk]):
            raise BattleshipError(
                f"On that map, shot {board.turns} of the history has another result."
            )


class MapSource:
    """Deals by its placer from the training stream, or goes through `maps` in order, over and over.

    With a placer the games share one stream, unless one is seeded apart. With `maps`, each of n
    games takes every n-th map, so that equal numbers of games from each cover the list evenly.
    """

    def __init__(
        self, games: int, rules: Rules, maps: MapsLike = None, placer: PlacerLike = None
    ) -> None:
        if maps is not None and placer is not None:
            raise BattleshipError("placer deals fresh maps. Leave it out, or leave out maps.")
        self.rules, self.placer = rules, as_placer(placer, rules)
        self._maps = None if maps is None else as_grids(maps, rules)
        # A generator's state; or with `maps`, where in the list each game's next one is.
        self.position = np.arange(1 if maps is None else games, dtype=np.uint64)
        self._apart: dict[int, NDArray[np.uint64]] = {}
        self._posterior_states: dict[int | None, NDArray[np.uint64]] = {}  # None: all games'

    @property
    def follows_the_rules(self) -> bool:
        """Whether the maps are dealt by the rules' own placement."""
        return self._maps is None and self.placer.is_default

    def seed(self, *parts: object, game: int | None = None) -> None:
        """Start the stream that `parts` name, or go back to the first map; for all, or one game."""
        if game is None:
            self._apart.clear()
            self._posterior_states.clear()
        self._posterior_states[game] = random_state("training", "posterior", *parts)
        if self._maps is not None:
            games = np.arange(len(self.position)) if game is None else game
            self.position[games] = games
        elif game is None:
            self.position[:] = random_state("training", *parts)
        else:
            self._apart[game] = random_state("training", *parts)

    def deal(self, games: NDArray[np.int64]) -> NDArray[np.int8]:
        """The next map for each of these games."""
        if self._maps is not None:
            picks = self.position[games]
            self.position[games] += np.uint64(len(self.position))
            return self._maps[picks % len(self._maps)]
        if not (self._apart and len(games)):
            return self.placer.deal(len(games), self.position)
        states = [self._apart.get(game, self.position) for game in games.tolist()]
        return np.concatenate([self.placer.deal(1, state) for state in states])

    def line_up(self) -> None:
        """Before all games restart: let them take the next maps of the list, side by side."""
        if self._maps is not None:
            games = len(self.position)
            self.position[:] = self.position.max() // games * games + np.arange(games)

    def last_games_first(self) -> None:
        """After that: from now on, the last game takes the first map of each round.

        Where games cannot be shared out equally, SB3's `evaluate_policy` gives the last envs one
        more. So it plays the list's first maps once each, however many it is asked for.
        """
        self.position[:] = self.position[::-1].copy()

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
