"""A person against a player, taking turns. The person fires first."""

import secrets
from collections import OrderedDict

from battleship.game.board import Board
from battleship.game.dealing import generate_maps
from battleship.game.rules import Shot
from battleship.support.errors import BattleshipError
from battleship.web.notation import cell_name
from battleship.web.roster import Roster

MAX_MATCHES = 200


class OutOfTurn(BattleshipError):
    """A shot that the state of the game does not allow."""


class NoSuchMatch(BattleshipError):
    """An id that was never given out, or whose game has been dropped."""


class Match:
    """The opponent's shots never depend on the person's, so it plays its whole game at the start.

    Its shots are then shown one a turn. Moves are instant, and no process outlives a request.
    """

    def __init__(self, roster: Roster, opponent: str, fleet: Board, seed: int) -> None:
        self.opponent = opponent
        self.fleet = fleet
        self.resigned = False
        [self.target] = generate_maps(1, seed, roster.rules, stream="hidden")
        self._recording = roster.record(opponent, fleet, seed)

    @property
    def _answers(self) -> int:
        """How often the opponent has been due to fire. A winning shot gets no answer."""
        return self.target.turns - self.target.won

    @property
    def their_shots(self) -> list[Shot]:
        """The opponent's shots so far."""
        return self._recording.board.history[: self._answers]

    @property
    def failure(self) -> str | None:
        """Why the opponent forfeits, from the turn on which it had no shot."""
        return self._recording.failure if self._answers > self._recording.board.turns else None

    @property
    def winner(self) -> str | None:
        """`you`, `opponent`, or None while the game is on."""
        if self.target.won or self.failure:
            return "you"
        theirs = self._recording.board
        return (
            "opponent" if self.resigned or (theirs.won and self._answers >= theirs.turns) else None
        )

    def fire(self, x: int, y: int) -> None:
        """Take the person's turn. A repeat is taken for a slip, and costs nothing."""
        self._require_running()
        if any((shot.x, shot.y) == (x, y) for shot in self.target.history):
            raise OutOfTurn(f"You have already fired at {cell_name(x, y)}.")
        self.target.fire(x, y)

    def resign(self) -> None:
        """Give the game to the opponent."""
        self._require_running()
        self.resigned = True

    def _require_running(self) -> None:
        if self.winner:
            raise OutOfTurn("This game is over.")


class Matches:
    """Games by unguessable id. Past the cap, the one left alone for longest is dropped."""

    def __init__(self) -> None:
        self._matches: OrderedDict[str, Match] = OrderedDict()

    def add(self, match: Match) -> str:
        """Store a game and return its id."""
        key = secrets.token_urlsafe(16)
        self._matches[key] = match
        if len(self._matches) > MAX_MATCHES:
            self._matches.popitem(last=False)
        return key

    def get(self, key: str) -> Match:
        """Find a game, and mark it as in use."""
        if key not in self._matches:
            raise NoSuchMatch(
                f"That game is gone. The server keeps the latest {MAX_MATCHES}, until it stops."
            )
        self._matches.move_to_end(key)
        return self._matches[key]
