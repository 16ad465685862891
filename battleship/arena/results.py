"""What the folder of an evaluation or a duel holds, and reading it back."""

import json
import os
import zipfile
import zlib
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from battleship.game.board import Board, Ship
from battleship.game.rules import Rules, is_whole
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path
from battleship.support.formats import refuse_newer

__all__ = ["DuelResults", "Replay", "Results", "load_replays", "load_results"]

RESULTS_FILE, DUEL_FILE, REPLAYS_FILE = "results.json", "duel.json", "replays.npz"

Interval = tuple[float, float] | None  # a 95% interval; one game has none


@dataclass(frozen=True)
class MapsInfo:
    path: str
    sha256: str
    games: int


@dataclass(frozen=True)
class Difference:
    """A mean, most often of differences, and its interval."""

    mean: float
    ci95: Interval


@dataclass(frozen=True)
class Fault:
    """Something that happened in game number `game` of the file `maps`."""

    maps: str
    game: int
    what: str


@dataclass(frozen=True)
class Explanation:
    """Turns a game, and hit chance given up a shot against the posterior's fast estimate."""

    hunting_turns: float
    finishing_turns: float
    chance_given_up: float
    given_up_hunting: float
    given_up_finishing: float
    # In turns a game. They add up to the player's mean.
    par: float | None = None
    lost_hunting: float | None = None
    lost_finishing: float | None = None
    luck: float | None = None
    ungraded: str | None = None  # why those four are missing


@dataclass(frozen=True)
class PlayerResults:
    name: str
    games: int
    mean: float
    min: int
    max: int
    std: float | None
    skewness: float | None
    ci95: Interval
    unfinished: int
    ms_per_move: float
    median: float | None = None
    difference: Difference | None = None  # from the reference, map by map
    faults: tuple[Fault, ...] = ()
    not_played: int = 0
    not_played_reason: str | None = None
    first_output: Fault | None = None
    explanation: Explanation | None = None
    sha256: str | None = None  # of a checkpoint's file, as it was scored
    adjusted: Difference | None = None  # the mean with the luck taken out
    adjusted_std: float | None = None
    adjusted_difference: Difference | None = None
    too_lucky: bool = False
    by_maps: tuple[Difference, ...] = ()  # its mean on each of several `Results.maps`
    by_game: tuple[Difference, ...] = ()  # its mean in the first game of a series, the second...
    fingerprint: str | None = None  # a hash of the player, with its weights and its source
    illegal_moves: int = 0  # that cost a turn each, under `illegal=waste`
    benchmark_return: Difference | None = None  # under the rules of POPGym or pobax
    trained_on: int = 0  # how many of the maps it trained on; with any, it is not compared

    @property
    def label(self) -> str:
        """Its name in tables and pictures."""
        return f"{self.name} (trained on these maps)" if self.trained_on else self.name


@dataclass(frozen=True)
class Verdict:
    """The two lowest means, and whether the interval of the gap between them excludes zero."""

    winner: str
    runner_up: str
    lead: Difference
    clear: bool


@dataclass(frozen=True)
class Adjustment:
    """What stood in the way of taking the luck out, if anything."""

    unavailable: str | None = None  # why there are no adjusted scores
    odd_maps: str | None = None  # why the maps cannot have come from the rules' placement


@dataclass(frozen=True)
class Results:
    """The contents of results.json. A key added to format 1 must have a default."""

    format_version: int
    maps: tuple[MapsInfo, ...]
    rules: Rules
    seed: int
    versions: dict[str, str]
    players: tuple[PlayerResults, ...]
    max_turns: int | None = None
    reference: str | None = None
    verdict: Verdict | None = None
    adjustment: Adjustment | None = None  # if it was asked for
    series: int | None = None  # the games that one instance played in a row
    illegal: str = "forfeit"
    game_timeout: float | None = None


@dataclass(frozen=True)
class Standing:
    """A player's place in a duel, over all its opponents. One that trained on its maps has none."""

    name: str
    win_rate: float | None
    win_rate_ci95: Interval
    rating: float | None
    rating_ci95: Interval
    fleets: str  # what hid its ships
    fleet_faults: dict[int, str]  # why it had no fleet in these games, counted from 1


@dataclass(frozen=True)
class Pairing:
    """The games of two players, from the side of `one`, who moves first in games 1, 3, 5..."""

    one: str
    other: str
    win_rate: float | None  # None if either side trained on the maps that it fired at
    win_rate_ci95: Interval
    maps: tuple[str, str]  # the `path` of the maps that each fired at
    outcomes: str  # W, L or D for each game, or - if it does not count

    @property
    def first_mover_wins(self) -> int:
        return self.outcomes[::2].count("W") + self.outcomes[1::2].count("L")

    def winner(self, game: int) -> str | None:
        """Who won game number `game`, counted from 1. A draw gives None."""
        return {"W": self.one, "L": self.other}.get(self.outcomes[game - 1])


@dataclass(frozen=True, kw_only=True)
class DuelResults(Results):
    """The contents of duel.json. Each player has its own `maps`, one player after another."""

    standings: tuple[Standing, ...]  # best first
    pairings: tuple[Pairing, ...]
    extra_shot: bool

    def fleet_faults(self, pairing: Pairing, game: int) -> list[str]:
        """Which sides had no fleet in this game, and why."""
        return [
            f"{side.name} placed no fleet: {side.fleet_faults[game]}"
            for side in self.standings
            if game in side.fleet_faults and side.name in (pairing.one, pairing.other)
        ]


@dataclass(frozen=True, slots=True)
class Replay:
    """One stored game: number `game`, counted from 1, of the map file `maps`."""

    player: str
    maps: str
    game: int
    turns: int
    finished: bool
    _map: Board = field(repr=False, compare=False)
    _cells: np.ndarray = field(repr=False, compare=False)
    note: str | None = None  # in a duel, how the game ended; or that it trained on such maps

    def board(self) -> Board:
        """The map with the game's shots fired. A forfeit or a wasted turn fires none."""
        return self._map.replay(self._cells.tolist())


def trained_on_note(player: PlayerResults) -> str:
    """Why a player has no rank."""
    return (
        f"{player.name} trained on {player.trained_on:,} of these {player.games:,} maps, so it "
        "gets no rank, difference or win."
    )


def _results_file(path: str | os.PathLike[str]) -> Path:
    file = user_path(path)
    if not os.path.isdir(file):  # noqa: PTH112 - never raises
        return file
    return file / (DUEL_FILE if (file / DUEL_FILE).exists() else RESULTS_FILE)


def load_results(path: str | os.PathLike[str]) -> Results:
    """Read a results.json, or a duel.json as `DuelResults`.

    Args:
        path: The file or its folder.

    Example:
        ```python
        print(load_results("results").players[0].mean)
        ```
    """
    file = _results_file(path)
    try:
        data = json.loads(file.read_bytes())
    except OSError as error:
        raise BattleshipError(
            f"Cannot read {file}: {error.strerror}. `battleship evaluate out=DIR` writes it."
        ) from None
    except (ValueError, RecursionError):
        raise BattleshipError(f"{file} is damaged: it is not JSON.") from None
    version = data.get("format_version") if isinstance(data, dict) else None
    if version is None or not is_whole(version) or version < 1:
        raise BattleshipError(f"{file} is not a results file: it has no format_version.")
    try:
        refuse_newer("duel" if "pairings" in data else "results", version)
    except BattleshipError as error:
        raise BattleshipError(f"{file}: {error}") from None
    try:
        return TypeAdapter(DuelResults if "pairings" in data else Results).validate_python(data)
    except ValidationError as failure:
        first = failure.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise BattleshipError(f"{file} is damaged at {key}: {first['msg']}") from None


def load_replays(folder: str | os.PathLike[str]) -> list[Replay]:
    """Every game of an evaluation or a duel, one player after another.

    Args:
        folder: Where they were saved. The map files are not needed.

    Example:
        ```python
        print(max(load_replays("results"), key=lambda replay: replay.turns).board())
        ```
    """
    results = load_results(folder)
    file = _results_file(folder).with_name(REPLAYS_FILE)
    try:
        with file.open("rb") as stream, np.lib.npyio.NpzFile(stream) as stored:
            return _replays(results, stored["ships"], stored["games"], stored["cells"])
    except OSError as error:
        raise BattleshipError(f"Cannot read {file}: {error.strerror or error}.") from None
    except (ValueError, TypeError, LookupError, EOFError, RuntimeError, zipfile.error, zlib.error):
        raise BattleshipError(f"{file} is damaged, or belongs to other results.") from None


def _replays(
    results: Results, ships: np.ndarray, games: np.ndarray, cells: np.ndarray
) -> list[Replay]:
    rules, counts = results.rules, [player.games for player in results.players]
    duel = results if isinstance(results, DuelResults) else None
    if (
        sum(maps.games for maps in results.maps) != len(ships)
        or games.shape != ((sum(counts), 3) if duel else (len(counts), len(ships), 3))
        or games.size != 3 * sum(counts)
        or cells.shape != (games[..., 2].sum(),)
        or not ((cells >= 0) & (cells < rules.cells)).all()
    ):
        raise ValueError("The arrays don't fit the results.")
    boards = [
        Board([Ship(x, y, length, bool(lying)) for x, y, length, lying in fleet], rules)
        for fleet in ships.tolist()
    ]
    labels = [(maps.path, index + 1) for maps in results.maps for index in range(maps.games)]
    names = (player.name for player in results.players for _ in range(player.games))
    maps = cycle(zip(labels, boards, strict=True))  # an evaluation's players share them
    notes = {p.name: trained_on_note(p) for p in results.players if p.trained_on}
    replays, start = [], 0
    for name, (turns, finished, shots) in zip(names, games.reshape(-1, 3).tolist(), strict=True):
        (label, board), fired = next(maps), cells[start : start + shots]
        note = _ending(duel, name, *label) if duel else notes.get(name)
        replays.append(Replay(name, *label, turns, bool(finished), board, fired, note))
        start += shots
    return replays


def _ending(duel: DuelResults, name: str, maps: str, game: int) -> str:
    """How a player's shots fared against each opponent that they raced."""
    sentences = []
    for pairing in duel.pairings:
        sides = pairing.one, pairing.other
        if name in sides and pairing.maps[sides.index(name)] == maps:
            verb = {name: "Won against", None: "Drew with"}.get(pairing.winner(game), "Lost to")
            if pairing.win_rate is None:
                verb = "As one side trained on its maps, there is no result against"
            why = "".join(f" ({fault})" for fault in duel.fleet_faults(pairing, game))
            sentences.append(f"{verb} {sides[1 - sides.index(name)]}{why}.")
    return " ".join(sentences)
