"""The batched game under the single env, the vector env and the SB3 VecEnv."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.envs.events import CAPPED, IDLE, REPEATED, SANK, STRUCK, WON, Integers
from battleship.envs.map_source import MapsLike, MapSource, as_grids
from battleship.game import drawing
from battleship.game.dealing import WATER
from battleship.game.histories import LAST_CELL, TURNS, Histories, record
from battleship.game.placers import PlacerLike
from battleship.game.rules import HIT, MISS, SINK, UNKNOWN, Result, Rules, is_whole
from battleship.support.errors import BattleshipError, unknown, warn
from battleship.support.jit import kernel

MAX_GAMES = 2**20
PLAYING, FINISHED, STOPPED = range(3)  # a game's status: on, won, or at the turn cap
NEVER = SINK + 1  # as the least result that names its ship


@kernel
def _fire(
    results: NDArray[np.int8],
    times: NDArray[np.int16],
    names: NDArray[np.int8],
    counters: NDArray[np.int64],
    ships: NDArray[np.int8],
    life: NDArray[np.int16],
    status: NDArray[np.int8],
    settings: Integers,
    shots: Integers,
) -> int:
    """Fire in every game, replace each cell in `shots` by its event, and return the last event.

    If any cell is off the board, change nothing and return -1. `life[game]` holds each ship's unhit
    cells, then their total. The settings are the turn cap, what a ship's last cell answers, and the
    least result that names its ship.
    """
    for cell in shots:
        if not 0 <= cell < results.shape[1]:
            return -1
    cap, last_hit, naming = settings[0], settings[1], settings[2]
    for game in range(len(shots)):
        cell, event = shots[game], IDLE
        if status[game] == PLAYING:
            ship, fresh = ships[game, cell], results[game, cell] == UNKNOWN
            result, event = MISS if ship == WATER else HIT, 0 if fresh else REPEATED
            if fresh and ship != WATER:
                life[game, ship] -= 1
                life[game, -1] -= 1
                result = HIT if life[game, ship] else last_hit
                event = STRUCK | SANK * (result == SINK)
            name = ship if result >= naming else -1
            record(results, times, names, counters, game, cell, result, name)
            if life[game, -1] == 0:
                status[game], event = FINISHED, event | WON
            elif counters[game, TURNS] >= cap:
                status[game], event = STOPPED, event | CAPPED
        shots[game] = event
    return shots[-1]


def known_options(options: Mapping[str, Any] | None, names: Sequence[str]) -> Mapping[str, Any]:
    """A reset's options. Any other name gets only a warning, as it may be meant for a wrapper."""
    for name in options or ():
        if name not in names:
            warn(f"{unknown('reset option', name, names)} It is ignored.")
    return options or {}


class Engine:
    """`games` games side by side. `ships` and `life` are hidden; `histories` is public."""

    def __init__(
        self,
        games: int,
        rules: Rules,
        maps: MapsLike = None,
        max_turns: int | None = None,
        placer: PlacerLike = None,
    ) -> None:
        cap = rules.turn_cap if max_turns is None else max_turns
        if not is_whole(games) or not 1 <= games <= MAX_GAMES:
            raise BattleshipError(f"The number of envs is from 1 to {MAX_GAMES:,}, not {games!r}.")
        if not is_whole(cap) or not 1 <= cap < 2**15:
            raise BattleshipError(f"The turn cap must be from 1 to 32767, not {cap!r}.")
        self.rules, self.map_source = rules, MapSource(rules, maps, placer)
        self.histories = Histories(rules, games)
        self.ships = np.full((games, rules.cells), WATER, dtype=np.int8)
        self.life = np.zeros((games, len(rules.fleet) + 1), dtype=np.int16)
        self.status = np.full(games, FINISHED, dtype=np.int8)  # until the first reset
        self._full_life = np.array([*rules.fleet, sum(rules.fleet)], dtype=np.int16)
        last_hit = HIT if rules.sinks == "silent" else SINK
        naming = min((int(result) for result in Result if rules.names_ship(result)), default=NEVER)
        arrays = (*self.histories.arrays, self.ships, self.life, self.status)
        self._state = (*arrays, np.array([cap, last_hit, naming], dtype=np.int64))
        self._cells, self._shot = rules.cells, np.zeros(1, dtype=np.int64)
        self._cap = cap
        self._alone = (*self._state, self._shot)

    def __len__(self) -> int:
        return len(self.status)

    @property
    def state(self) -> dict[str, NDArray[Any]]:
        """The live arrays that make up the games, for saving and restoring in place."""
        names = ("results", "times", "names", "counters", "ships", "life", "status")
        return dict(zip(names, self._state, strict=False), random=self.map_source.position)

    @property
    def turns(self) -> Integers:
        """Each game's turns so far."""
        return self.histories.counters[:, TURNS]

    def check(self) -> None:
        """Refuse a restored `state` that would send a kernel out of bounds."""
        ships, known = len(self.rules.fleet), self.histories
        limits = [(self.ships, -1, ships), (known.names, -1, ships), (known.results, 0, SINK + 1)]
        limits += [(known.counters[:, LAST_CELL], -1, self.rules.cells)]  # type: ignore[list-item]
        if any(array.min() < least or array.max() >= beyond for array, least, beyond in limits):
            raise BattleshipError("These are not games under the env's rules.")

    def reset(self, games: Integers, chosen: MapsLike = None) -> None:
        """Give these games the source's next maps, or else the `chosen` ones: one, or one each."""
        grids = self.map_source.deal(games) if chosen is None else as_grids(chosen, self.rules)
        self._start(games, grids)

    def reset_with(self, games: Integers, options: Mapping[str, Any] | None) -> None:
        """`reset`, with an env's options: a `map`, a `history` to start after, or both."""
        options = known_options(options, ("map", "history"))
        if options.get("history") is None:
            self.reset(games, options.get("map"))
            return
        shots = self._unfinished(options["history"])
        if options.get("map") is None:
            grids = self.map_source.deal_after(games, shots)
        else:
            grids = as_grids(options["map"], self.rules, shots)
        self._start(games, grids)
        statuses = self.status.copy()
        self.status[:], self.status[games] = FINISHED, PLAYING  # so that the other games wait
        for x, y, *_ in shots:
            self.fire(np.full(len(self), self.rules.cell(x, y)))
        self.status[:] = statuses

    def _unfinished(self, history: Any) -> list[Sequence[Any]]:
        if not isinstance(history, Iterable):
            raise BattleshipError("history is a list of shots, such as board.history.")
        known = Histories.of(shots := list(history), self.rules)
        if (known.results >= HIT).sum() == sum(self.rules.fleet):
            raise BattleshipError("That history has hit every ship cell, so its game is over.")
        if len(shots) >= self._cap:
            raise BattleshipError(f"That history has used up the game's {self._cap} turns.")
        return shots

    def _start(self, games: Integers, grids: NDArray[np.int8]) -> None:
        if len(grids) not in (1, len(games)):
            raise BattleshipError(f"Give one map, or {len(games)}; not {len(grids)}.")
        rows = slice(None) if len(self) == len(games) == 1 else games  # a slice is quicker
        self.ships[rows] = grids
        self.histories.clear(rows)
        self.life[rows] = self._full_life
        self.status[rows] = PLAYING

    def fire(self, cells: Integers) -> NDArray[np.uint8]:
        """Take a turn in each unfinished game, and return the events."""
        if cells.shape != self.status.shape or cells.dtype.kind not in "iu":
            raise BattleshipError(
                f"Expected {len(self)} whole numbers, not {cells.dtype} of shape {cells.shape}."
            )
        events = cells.astype(np.int64)
        if _fire(*self._state, events) < 0:
            raise self._off_the_board(cells[(cells < 0) | (cells >= self.rules.cells)][0])
        return events.astype(np.uint8)

    def fire_alone(self, cell: int) -> int:
        """`fire` for the first game, without the cost of arrays."""
        if not 0 <= cell < self._cells:
            raise self._off_the_board(cell)
        self._shot[0] = cell
        return _fire(*self._alone)

    def _off_the_board(self, cell: int) -> BattleshipError:
        return BattleshipError(f"Action {cell} is not from 0 to {self.rules.cells - 1}.")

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
