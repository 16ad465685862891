"""The JSON that the page and the server exchange."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from math import ceil
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, StrictBool, StrictInt

from battleship.belief import Belief
from battleship.game.board import Board, Ship
from battleship.game.rules import Result, Rules, Shot
from battleship.support.errors import BattleshipError
from battleship.web.match import Games, Match, Options, learn_habits
from battleship.web.roster import PlayedGame

ROUNDING = 1e-12  # how far a sum of chances may fall short of 1
Json = dict[str, Any]
Index = Annotated[StrictInt, Field(ge=0, lt=10**15)]  # JavaScript's numbers hold these exactly


@dataclass(frozen=True)
class Nothing:
    """The body of a request that needs none."""


@dataclass(frozen=True, kw_only=True)
class UnderRules:
    """A request that may bring its own rules. Without them, the command line's apply."""

    rules: Rules | None = None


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
class NewGame(UnderRules):
    opponent: str
    ships: list[PlacedShip]
    options: Options | None = None
    after: str | None = None  # the id of the last game that this opponent is to remember

    def board(self, rules: Rules) -> Board:
        """The fleet, if the rules allow it."""
        return Board([Ship(**asdict(ship)) for ship in self.ships], rules)


@dataclass(frozen=True)
class WatchQuery(UnderRules):
    players: tuple[str, str]
    map: Index


@dataclass(frozen=True)
class GameChoice:
    player: str
    maps: str
    game: Index


@dataclass(frozen=True)
class OddsQuery(UnderRules):
    history: list[FiredShot]
    exact: StrictBool = True
    placer: str | None = None  # the prior


@dataclass(frozen=True)
class PlayerQuery(UnderRules):
    history: list[FiredShot]
    player: str
    placer: str | None = None  # the prior, for a player that takes one
    aim: Cell | None = None  # the player's next shot, where that is known


def read_history(shots: Iterable[FiredShot], rules: Rules) -> tuple[Shot, ...]:
    """The shots, repeats included. Whether they are possible is for the posterior to say."""
    history = tuple(Shot(s.x, s.y, Result[s.result.upper()], s.sunk) for s in shots)
    for shot in history:
        if shot.sunk is None and rules.names_ship(shot.result):
            last = len(rules.fleet) - 1
            raise BattleshipError(f"A {shot.result.name.lower()} needs `sunk`, from 0 to {last}.")
    return history


def write_shots(shots: Sequence[Shot]) -> list[Json]:
    return [shot._asdict() | {"result": shot.result.name.lower()} for shot in shots]


def write_ships(board: Board) -> list[Json]:
    return [asdict(ship) for ship in board.ships]


def write_percent(shares: NDArray[np.float64]) -> list[list[float]]:
    """Percentages in which only the impossible is 0."""
    return np.where(shares > 0, np.maximum(100 * shares, 0.01), 0).round(2).tolist()


def write_odds(belief: Belief, history: Sequence[Shot]) -> Json:
    """The posterior. Only a hit, or a cell that a full count is sure of, gets 100."""
    certain = (belief.probability > 1 - ROUNDING) & belief.counted
    for shot in history:
        certain[shot.x, shot.y] = shot.result != Result.MISS
    return {
        "percent": write_percent(np.where(certain, 1, belief.probability.clip(max=0.9999))),
        "exact": belief.exact,
        # The count is text, because it can be too large for JavaScript's numbers.
        "count": f"{belief.count:,}" if belief.exact else None,
        "error": ceil(1000 * belief.error) / 10,
    }


def write_games(played: Sequence[PlayedGame]) -> Json:
    """Games on one map."""
    games = [
        {
            "player": game.player,
            "shots": write_shots(game.board.history),
            "failure": game.failure,
            "outcome": game.outcome,
            "heatmap_player": game.heatmap_player,
            "no_heatmap": None if game.heatmap_player else game.note,
            "caveat": game.note if game.heatmap_player else None,
        }
        for game in played
    ]
    return {"ships": write_ships(played[0].board), "games": games}


def write_match(key: str, match: Match) -> Json:
    """All that the browser ever learns of a game. The hidden fleet comes only at the end."""
    known = match.remembered if match.winner else match.past
    return {
        "id": key,
        "opponent": match.opponent,
        "your_ships": write_ships(match.fleet),
        "your_shots": write_shots(match.target.history),
        "their_ships": write_ships(match.target) if match.winner else None,
        "their_shots": write_shots(match.fleet.history),
        "turns": [{"yours": len(t.yours), "theirs": len(t.theirs)} for t in match.turns],
        "options": asdict(match.options),
        "winner": match.winner,
        "resigned": match.resigned,
        "failure": match.failure,
        "lessons": write_lessons(known, match.fleet.rules) if match.learns else None,
    }


def write_lessons(games: Games, rules: Rules) -> Json:
    """What an opponent that learns makes of these games."""
    counted, chances, sentences = learn_habits(games, rules)
    return {"games": counted, "percent": write_percent(chances), "habits": sentences}
