"""What a results folder holds, and reading it back. docs/evaluation.md describes the files."""

import json
import os
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from battleship.game.board import Board, Ship
from battleship.game.rules import Rules, is_whole
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path

__all__ = ["Replay", "Results", "load_replays", "load_results"]

FORMAT_VERSION = 1
RESULTS_FILE, REPLAYS_FILE = "results.json", "replays.npz"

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

    def board(self) -> Board:
        """The map with the game's shots fired. An unfinished game may have fewer than `turns`."""
        board = self._map.fresh()
        for cell in self._cells:
            y, x = divmod(int(cell), board.rules.width)
            board.fire(x, y)
        return board


def _results_file(path: str | os.PathLike[str]) -> Path:
    file = user_path(path)
    return file / RESULTS_FILE if os.path.isdir(file) else file  # noqa: PTH112 - never raises


def load_results(path: str | os.PathLike[str]) -> Results:
    """Read a results.json, given the file or its folder."""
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
    if version > FORMAT_VERSION:
        raise BattleshipError(
            f"{file} has the newer format {version}, and this version reads up to "
            f"{FORMAT_VERSION}. Upgrade battleship-rl."
        )
    try:
        return TypeAdapter(Results).validate_python(data)
    except ValidationError as failure:
        first = failure.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise BattleshipError(f"{file} is damaged at {key}: {first['msg']}") from None


def load_replays(folder: str | os.PathLike[str]) -> list[Replay]:
    """Every game of an evaluation, in the order of games.csv. The map files are not needed."""
    results = load_results(folder)
    file = _results_file(folder).with_name(REPLAYS_FILE)
    try:
        with file.open("rb") as stream, np.lib.npyio.NpzFile(stream) as stored:
            return _replays(results, stored["ships"], stored["games"], stored["cells"])
    except OSError as error:
        raise BattleshipError(f"Cannot read {file}: {error.strerror or error}.") from None
    except (ValueError, TypeError, KeyError, EOFError, RuntimeError, zipfile.error, zlib.error):
        raise BattleshipError(f"{file} is damaged, or belongs to other results.") from None


def _replays(
    results: Results, ships: np.ndarray, games: np.ndarray, cells: np.ndarray
) -> list[Replay]:
    rules = results.rules
    if (
        sum(maps.games for maps in results.maps) != len(ships)
        or games.shape != (len(results.players), len(ships), 3)
        or cells.shape != (games[..., 2].sum(),)
        or not ((cells >= 0) & (cells < rules.cells)).all()
    ):
        raise ValueError("The arrays don't fit the results.")
    boards = [
        Board([Ship(x, y, length, bool(lying)) for x, y, length, lying in fleet], rules)
        for fleet in ships.tolist()
    ]
    labels = [(maps.path, index + 1) for maps in results.maps for index in range(maps.games)]
    replays, start = [], 0
    for player, rows in zip(results.players, games.tolist(), strict=True):
        for label, board, (turns, finished, shots) in zip(labels, boards, rows, strict=True):
            fired = cells[start : start + shots]
            replays.append(Replay(player.name, *label, turns, bool(finished), board, fired))
            start += shots
    return replays
