"""The batched game under the single env, the vector env and the SB3 VecEnv."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.envs.observations import observer_class
from battleship.envs.rewards import TERMS, RewardLike, as_reward
from battleship.game import drawing
from battleship.game.board import Board
from battleship.game.dealing import WATER, deal_grids, to_grids
from battleship.game.histories import TURNS, Histories, record
from battleship.game.mapfile import load_maps
from battleship.game.rules import HIT, MISS, SINK, UNKNOWN, Rules, is_whole
from battleship.support.errors import BattleshipError
from battleship.support.jit import kernel
from battleship.support.seeds import random_state

MapsLike = str | os.PathLike[str] | Sequence[Board] | None

PLAYING, WON, CAPPED = range(3)
# The entries of the kernel's `settings`.
WIDTH, CAP, NAMED, SILENT, NEAR, TURN_ON_REPEAT, WIN_PER_TURN = range(7)


@kernel
def _neighbours(results: NDArray[np.int8], cell: int, width: int, least: int) -> int:
    """How many of the cells around an unfired one have a result of at least `least`."""
    y, x = cell // width, cell % width
    count = 0
    for v in range(max(y - 1, 0), min(y + 2, len(results) // width)):
        for u in range(max(x - 1, 0), min(x + 2, width)):
            count += results[u + width * v] >= least
    return count


@kernel
def _fire(
    results: NDArray[np.int8],
    times: NDArray[np.int16],
    names: NDArray[np.int8],
    counters: NDArray[np.int64],
    ships: NDArray[np.int8],
    life: NDArray[np.int16],
    status: NDArray[np.int8],
    terms: NDArray[np.float64],
    weights: NDArray[np.float64],
    settings: NDArray[np.int64],
    cells: NDArray[np.int64],
    rewards: NDArray[np.float64],
) -> int:
    """Fire one shot in each game that is still on. Return how many are now over.

    If any cell is off the board, change nothing and return -1. `life[game]` holds each ship's
    unhit cells, then their total. `terms[game]` sums the game's reward by term.
    """
    for cell in cells:
        if not 0 <= cell < results.shape[1]:
            return -1
    over = 0
    for game in range(len(cells)):
        rewards[game] = 0.0
        if status[game] == PLAYING:
            cell = cells[game]
            ship, fresh = ships[game, cell], results[game, cell] == UNKNOWN
            result, near, turns = MISS if ship == WATER else HIT, 0, counters[game, TURNS] + 1
            if fresh and weights[4] != 0:
                near = _neighbours(results[game], cell, settings[WIDTH], settings[NEAR])
            if fresh and ship != WATER:
                life[game, ship] -= 1
                life[game, -1] -= 1
                if life[game, ship] == 0 and not settings[SILENT]:
                    result = SINK
            name = ship if settings[NAMED] else -1
            record(results, times, names, counters, game, cell, result, name)
            won = life[game, -1] == 0
            amounts = (
                1.0 * (fresh or settings[TURN_ON_REPEAT] != 0),
                1.0 * (fresh and ship != WATER),
                1.0 * (result == SINK),
                1.0 * (not fresh),
                1.0 * near,
                won / (turns if settings[WIN_PER_TURN] else 1),
            )
            for term in range(len(amounts)):
                terms[game, term] += weights[term] * amounts[term]
                rewards[game] += weights[term] * amounts[term]
            status[game] = WON if won else CAPPED if turns >= settings[CAP] else PLAYING
        over += status[game] != PLAYING
    return over


class Engine:
    """`games` games side by side. `ships` is hidden; `histories` and `observer` are public.

    Maps are dealt at random, or taken from `maps` in order, over and over.
    """

    def __init__(
        self,
        games: int,
        rules: Rules,
        obs: str,
        reward: RewardLike,
        maps: MapsLike = None,
        max_turns: int | None = None,
    ) -> None:
        cap = rules.turn_cap if max_turns is None else max_turns
        if not is_whole(games) or games < 1:
            raise BattleshipError(f"The number of envs must be 1 or more, not {games!r}.")
        if not is_whole(cap) or not 1 <= cap < 2**15:
            raise BattleshipError(f"The turn cap must be from 1 to 32767, not {cap!r}.")
        self.rules, self.reward = rules, as_reward(reward)
        self.histories = Histories(rules, games)
        self.observer = observer_class(obs)(self.histories)
        self.ships = np.full((games, rules.cells), WATER, dtype=np.int8)
        self.life = np.zeros((games, len(rules.fleet) + 1), dtype=np.int16)
        self.status = np.full(games, WON, dtype=np.int8)  # until the first reset
        self.terms = np.zeros((games, len(TERMS)))
        self.random = np.zeros(1, dtype=np.uint64)  # with fixed maps, the next one's index
        self._maps = None if maps is None else _as_grids(maps, rules)
        self._full_life = np.array([*rules.fleet, sum(rules.fleet)], dtype=np.int16)
        self._state = (*self.histories.arrays, self.ships, self.life, self.status, self.terms)
        paid = self.reward
        self._weights = np.array([getattr(paid, term) for term in TERMS], dtype=np.float64)
        sinks = (rules.sinks == "named", rules.sinks == "silent")
        options = (HIT if paid.near == "hits" else MISS, paid.turn_on_repeat, paid.win_per_turn)
        self._settings = np.array([rules.width, cap, *sinks, *options], dtype=np.int64)

    @property
    def state(self) -> dict[str, NDArray[Any]]:
        """The live arrays that make up the games, for saving and restoring in place."""
        names = ("results", "times", "names", "counters", "ships", "life", "status", "terms")
        return dict(zip(names, self._state, strict=True), random=self.random)

    @property
    def turns(self) -> NDArray[np.int64]:
        """Each game's turns so far."""
        return self.histories.counters[:, TURNS]

    def seed(self, *parts: object) -> None:
        """Start the training stream of maps that `parts` name, or go back to the first map."""
        self.random[:] = random_state("training", *parts) if self._maps is None else 0

    def reset(self, games: NDArray[np.int64]) -> None:
        """Give these games new maps."""
        if self._maps is None:
            self.ships[games] = deal_grids(len(games), self.rules, self.random)
        else:
            picks = int(self.random[0]) + np.arange(len(games))
            self.ships[games] = self._maps[picks % len(self._maps)]
            self.random += len(games)
        self.histories.clear(games)
        self.life[games] = self._full_life
        self.status[games] = PLAYING
        self.terms[games] = 0

    def fire(self, cells: NDArray[np.int64]) -> tuple[NDArray[np.float64], int]:
        """Take a turn in each unfinished game. Return the rewards and how many games are over."""
        rewards = np.empty(len(cells))
        over = _fire(*self._state, self._weights, self._settings, cells, rewards)
        if over < 0:
            bad = cells[(cells < 0) | (cells >= self.rules.cells)][0]
            raise BattleshipError(f"Action {bad} is not from 0 to {self.rules.cells - 1}.")
        return rewards, over

    def unfired(self) -> NDArray[np.bool_]:
        """A new [game, cell] array of the cells not yet fired at."""
        return self.histories.results == UNKNOWN

    def render(self, game: int, mode: str | None, reveal: bool) -> Any:
        """One game as text (`ansi`) or as a picture (`rgb_array`)."""
        if mode is None:
            return None
        shots = self.histories.shots(game)
        owners = enumerate(self.ships[game].tolist())
        shown = {cell: ship for cell, ship in owners if reveal and ship != WATER}
        if mode == "ansi":
            return drawing.as_text(self.rules, shots, shown)
        return np.array(drawing.as_image(self.rules, shots, shown))


def _as_grids(maps: str | os.PathLike[str] | Sequence[Board], rules: Rules) -> NDArray[np.int8]:
    boards = load_maps(maps, rules) if isinstance(maps, str | os.PathLike) else list(maps)
    if not boards:
        raise BattleshipError("The list of maps is empty.")
    shape = (rules.width, rules.height, rules.fleet)
    if any((b.rules.width, b.rules.height, b.rules.fleet) != shape for b in boards):
        raise BattleshipError("The maps have another board size or fleet than the env's rules.")
    return to_grids(boards)
