"""A person against a player, taking turns. The person fires first."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from battleship.baselines.adaptive import Adaptive
from battleship.baselines.opponent_model import usual
from battleship.game.board import Board
from battleship.game.placers import generate_maps
from battleship.game.rules import Result, Rules, Shot
from battleship.game.spots import Floats, cover, margins, spots
from battleship.support.errors import BattleshipError
from battleship.web.notation import cell_name
from battleship.web.roster import Roster

MAX_REMEMBERED = 100
NOTABLE = 1.25  # times the usual share
Games = tuple[tuple[Shot, ...], ...]  # the opponent's own shots in each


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
        self.learns = roster.learns(opponent)
        self.past: Games = ()
        if after and self.learns and after.fleet.rules == fleet.rules:
            self.past = after.remembered
        self._game = roster.play(opponent, fleet, seed, self.past)

    @property
    def remembered(self) -> Games:
        """The games that the opponent takes to the next match, with this one as far as it went."""
        return (*self.past, tuple(self.fleet.history))[-MAX_REMEMBERED:]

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
        shots = self._game.board.history
        if self.fleet.turns == len(shots):
            self.failure = self._game.failure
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


@lru_cache(maxsize=64)  # each move of a match asks again
def learn_habits(games: Games, rules: Rules) -> tuple[int, Floats, list[str]]:
    """What `adaptive` makes of a person's fleets, in a form for that person.

    It gives the games that counted, the chance of a ship on each [x, y] of the next fleet, and a
    sentence for each habit.
    """
    player = Adaptive(rules)
    player.remember(*games)
    memory, table, plain = player.memory, spots(rules), usual(rules).chances
    expected = plain * memory.placer().weights
    expected *= np.bincount(table.ship_kinds)[table.kinds] / table.per_kind(expected)
    chances = cover(rules, expected)
    if recalled := memory.recalled(np.zeros(rules.cells, dtype=np.int8)):
        settled, ships = (cells.reshape(rules.height, rules.width).T for cells in recalled)
        chances = (1 - settled) * chances + ships
    on_rim = margins(rules)[1] == 0
    rim = expected[on_rim].sum() / plain[on_rim].sum()
    habits = {
        "You like to lay ships along the edge.": rim > NOTABLE,
        "You keep ships away from the edge.": rim < 1 / NOTABLE,
        "You keep your ships apart.": memory.care > 0.5,
        "You use the same fleet again.": memory.again > 0.25,
    }
    found = [sentence for sentence, holds in habits.items() if holds]
    return memory.games, chances.clip(0, 0.9999), found
