"""The batched game under the single env, the vector env and the SB3 VecEnv."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.envs.events import CAPPED, IDLE, REPEATED, SANK, STRUCK, WON, Integers
from battleship.envs.map_source import MapsLike, MapSource, as_boards
from battleship.game import drawing
from battleship.game.board import Board, Ship
from battleship.game.dealing import WATER, to_grids
from battleship.game.histories import LAST_CELL, TURNS, Histories, record
from battleship.game.placers import PlacerLike
from battleship.game.rules import HIT, MISS, SINK, UNKNOWN, Result, Rules, is_whole
from battleship.support.errors import BattleshipError, unknown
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

    `life[game]` holds each ship's unhit cells, then their total. The settings are the turn cap,
    what a ship's last cell answers, and the least result that names its ship.
    """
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
    """A reset's options. Any other name is refused, as the game would start in another way."""
    for name in options or ():
        if name not in names:
            raise unknown("reset option", name, names)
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
        self.rules, self.map_source = rules, MapSource(games, rules, maps, placer)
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

    def reset(self, games: Integers) -> None:
        """Give these games the source's next maps."""
        self._start(games, self.map_source.deal(games))

    def reset_with(self, games: Integers, options: Mapping[str, Any] | None) -> None:
        """`reset`, with an env's options: a `map` or one each, a `history` to follow, or both.

        Without a `history`, each game starts after the shots that its own map has taken.
        """
        options = known_options(options, ("map", "ships", "history"))
        chosen, history = options.get("map"), options.get("history")
        if "ships" in options:  # a map as numbers, which is how datasets can store one
            rows = np.asarray(options["ships"]).tolist()
            if chosen is not None or np.shape(rows)[1:] != (4,):
                raise BattleshipError(
                    "ships is rows of x, y, length and horizontal, without a map."
                )
            chosen = Board(
                [Ship(x, y, size, bool(lying)) for x, y, size, lying in rows], self.rules
            )
        if chosen is None and history is None:
            self.reset(games)
            return
        if history is None:
            boards = as_boards(chosen, self.rules)
            shots = [self._unfinished(board.history) for board in boards]
        else:
            shots = [self._unfinished(history)]
            boards = [] if chosen is None else as_boards(chosen, self.rules, shots[0])
        grids = to_grids(boards) if boards else self.map_source.deal_after(games, shots[0])
        self._start(games, grids)
        self._replay(games, shots * len(games) if len(shots) == 1 else shots)

    def _replay(self, games: Integers, shots: Sequence[Sequence[Sequence[Any]]]) -> None:
        """Fire each game's own shots, while the other games wait."""
        statuses, cells = self.status.copy(), np.zeros(len(self), dtype=np.int64)
        for turn in range(max(map(len, shots), default=0)):
            self.status[:] = FINISHED
            for game, own in zip(games, shots, strict=True):
                if turn < len(own):
                    self.status[game], cells[game] = PLAYING, self.rules.cell(*own[turn][:2])
            self.fire(cells)
        self.status[:] = statuses

    def _unfinished(self, history: Any) -> list[Sequence[Any]]:
        if not isinstance(history, Iterable):
            raise BattleshipError("history is a list of shots, such as board.history.")
        known = Histories.of(shots := list(history), self.rules)
        if (known.results >= HIT).sum() == sum(self.rules.fleet):
            raise BattleshipError(
                "That history has hit every ship cell, so its game is over. "
                "For a map without its shots, pass board.fresh()."
            )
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

    def check_cells(self, cells: Integers) -> None:
        """Refuse anything but one cell of the board for each game."""
        if cells.shape != self.status.shape or cells.dtype.kind not in "iu":
            raise BattleshipError(
                f"Expected {len(self)} whole numbers, not {cells.dtype} of shape {cells.shape}."
            )
        self.check_cell(cells.min())
        self.check_cell(cells.max())

    def check_cell(self, cell: int) -> None:
        """Refuse a cell that is off the board."""
        if not 0 <= cell < self._cells:
            raise BattleshipError(f"Action {cell} is not from 0 to {self._cells - 1}.")

    def fire(self, cells: Integers) -> NDArray[np.uint8]:
        """Take a turn in each unfinished game, and return the events."""
        self.check_cells(cells)
        events = cells.astype(np.int64)
        _fire(*self._state, events)
        return events.astype(np.uint8)

    def fire_alone(self, cell: int) -> int:
        """`fire` for the first game, without the cost of arrays."""
        if not 0 <= cell < self._cells:
            self.check_cell(cell)
        self._shot[0] = cell
        return _fire(*self._alone)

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
