"""The one place that turns a name or a path into a player."""

from battleship.game.rules import CONTEST, Rules
from battleship.game.strategy import Strategy


def make_player(name: str, seed: int = 0, rules: Rules = CONTEST) -> Strategy:
    raise NotImplementedError
