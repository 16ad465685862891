"""A person against a player, taking turns. The person fires first."""

from dataclasses import dataclass, field

from battleship.game.board import Board
from battleship.game.placers import generate_maps
from battleship.game.rules import Result, Shot
from battleship.support.errors import BattleshipError
from battleship.web.notation import cell_name
from battleship.web.roster import Roster

MAX_REMEMBERED = 100


class OutOfTurn(BattleshipError):
    """A shot that the state of the game does not allow."""


class NoSuchMatch(BattleshipError):
    """An id that was never given out, or whose game has been dropped."""


@dataclass(frozen=True)
class Options:
    """How a match is played, beyond the rules of each board."""

    extra_shot: bool = False  # a hit earns another shot, unless that cell was hit before
    placer: str | None = None  # how the opponent hides its fleet; None is the rules' placement


@dataclass
class Turn:
    """The person's shots, and then the opponent's."""

    yours: list[Shot] = field(default_factory=list)
    theirs: list[Shot] = field(default_factory=list)


class Match:
    """The opponent's shots never depend on the person's, so it plays its whole game at the start.

    Its shots are then shown turn by turn. Moves are instant, and no process outlives a request.
    An opponent that learns is given its shots from the matches up to `after`, as far as each went.
    """

    def __init__(
        self,
        roster: Roster,
        opponent: str,
        fleet: Board,
        seed: int,
        options: Options,
        after: "Match | None" = None,
    ) -> None:
        self.opponent, self.options = opponent, options
        self.fleet = fleet.fresh()  # with the opponent's shots so far
        [self.target] = generate_maps(
            1, seed, fleet.rules, "hidden", roster.placer(options.placer, fleet.rules)
        )
        self.turns = [Turn()]  # the last is the one in progress, or the one that ended the game
        self.resigned = False
        self.failure: str | None = None  # why the opponent forfeited
        self.learns, self._past = roster.learns(opponent), list[tuple[Shot, ...]]()
        if after and self.learns and after.fleet.rules == fleet.rules:
            self._past = [*after._past, tuple(after.fleet.history)][-MAX_REMEMBERED:]
        self._recording = roster.record(opponent, fleet, seed, self._past)

    @property
    def remembered(self) -> tuple[tuple[Shot, ...], ...]:
        """The games that the opponent knew at the start; once this one is over, this one too."""
        return (*self._past, tuple(self.fleet.history)) if self.winner else tuple(self._past)

    @property
    def winner(self) -> str | None:
        """`you`, `opponent`, or None while the game is on."""
        if self.target.won or self.failure:
            return "you"
        return "opponent" if self.resigned or self.fleet.won else None

    def fire(self, x: int, y: int) -> None:
        """Take the person's shot. A repeat is taken for a slip, and costs nothing."""
        self._require_running()
        if _was_fired_at(self.target, x, y):
            raise OutOfTurn(f"You have already fired at {cell_name(x, y)}.")
        if self._shoot(self.target, x, y, self.turns[-1].yours):
            return
        while not self.winner and self._answer():
            pass
        if not self.winner:
            self.turns.append(Turn())

    def resign(self) -> None:
        """Give the game to the opponent."""
        self._require_running()
        self.resigned = True

    def _answer(self) -> bool:
        """Take the opponent's next shot, and say whether it earns another."""
        shots = self._recording.board.history
        if self.fleet.turns == len(shots):
            self.failure = self._recording.failure
            return False
        x, y, *_ = shots[self.fleet.turns]
        return self._shoot(self.fleet, x, y, self.turns[-1].theirs)

    def _shoot(self, board: Board, x: int, y: int, log: list[Shot]) -> bool:
        """Fire, and say whether the same side fires again."""
        repeat = _was_fired_at(board, x, y)
        result = board.fire(x, y)
        log.append(board.history[-1])
        return self.options.extra_shot and result != Result.MISS and not repeat

    def _require_running(self) -> None:
        if self.winner:
            raise OutOfTurn("This game is over.")


def _was_fired_at(board: Board, x: int, y: int) -> bool:
    return any((shot.x, shot.y) == (x, y) for shot in board.history)
