"""The JSON that the page and the server exchange."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, StrictBool, StrictInt

from battleship.game.board import Board, Ship
from battleship.game.rules import Result, Rules, Shot
from battleship.support.errors import BattleshipError
from battleship.web.match import Match
from battleship.web.notation import cell_name

Json = dict[str, Any]
Index = Annotated[StrictInt, Field(ge=0, lt=10**15)]  # JavaScript's numbers hold these exactly


@dataclass(frozen=True)
class Nothing:
    """The body of a request that needs none."""


@dataclass(frozen=True)
class Cell:
    x: Index
    y: Index


@dataclass(frozen=True)
class PlacedShip(Cell):
    length: Annotated[StrictInt, Field(ge=1)]
    horizontal: StrictBool


@dataclass(frozen=True)
class FiredShot(Cell):
    result: Literal["miss", "hit", "sink"]
    sunk: Index | None = None


@dataclass(frozen=True)
class NewGame:
    opponent: str
    ships: list[PlacedShip]

    def board(self, rules: Rules) -> Board:
        """The fleet, if the rules allow it."""
        return Board([Ship(**asdict(ship)) for ship in self.ships], rules)


@dataclass(frozen=True)
class Race:
    players: tuple[str, str]
    map: Index


@dataclass(frozen=True)
class GameChoice:
    player: str
    maps: str
    game: Index


@dataclass(frozen=True)
class OddsQuery:
    history: list[FiredShot]
    exact: StrictBool = True


@dataclass(frozen=True)
class PlayerQuery:
    history: list[FiredShot]
    player: str


def read_history(shots: Iterable[FiredShot], rules: Rules) -> tuple[Shot, ...]:
    """Check the form of a history. Whether any layout fits it is for the posterior to say."""
    history: dict[int, Shot] = {}
    for shot in shots:
        cell = rules.cell(shot.x, shot.y)
        if cell in history:
            raise BattleshipError(f"The history has {cell_name(shot.x, shot.y)} twice.")
        if shot.result == "sink" and rules.sinks == "named":
            if shot.sunk not in range(len(rules.fleet)):
                raise BattleshipError(f"A sink needs `sunk`, from 0 to {len(rules.fleet) - 1}.")
        elif shot.sunk is not None:
            raise BattleshipError("Only a sink under sinks=named has `sunk`.")
        history[cell] = Shot(shot.x, shot.y, Result[shot.result.upper()], shot.sunk)
    return tuple(history.values())


def write_shots(shots: Sequence[Shot]) -> list[Json]:
    return [shot._asdict() | {"result": shot.result.name.lower()} for shot in shots]


def write_ships(board: Board) -> list[Json]:
    return [asdict(ship) for ship in board.ships]


def write_percent(shares: NDArray[np.float64]) -> list[list[float]]:
    """Percentages in which only the impossible is 0."""
    return np.where(shares > 0, np.maximum(100 * shares, 0.01), 0).round(2).tolist()


def write_match(key: str, match: Match) -> Json:
    """All that the browser ever learns of a game. The hidden fleet comes only at the end."""
    return {
        "id": key,
        "opponent": match.opponent,
        "your_ships": write_ships(match.fleet),
        "your_shots": write_shots(match.target.history),
        "their_ships": write_ships(match.target) if match.winner else None,
        "their_shots": write_shots(match.their_shots),
        "winner": match.winner,
        "resigned": match.resigned,
        "failure": match.failure,
    }
