"""Train reinforcement-learning agents to play Battleship, and score them honestly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from battleship.game.board import Board, Ship
from battleship.game.mapfile import load_maps, save_maps
from battleship.game.placers import generate_maps
from battleship.game.rules import Result, Rules, Shot
from battleship.game.strategy import Strategy
from battleship.players import make_player
from battleship.support.errors import BattleshipError

if TYPE_CHECKING:
    from battleship.agents.any_model import Policy
    from battleship.commands.duel import duel
    from battleship.commands.evaluate import evaluate
    from battleship.commands.record import record
    from battleship.commands.report import report
    from battleship.commands.train import train
    from battleship.commands.win_rate import win_rate

__all__ = [
    "BattleshipError",
    "Board",
    "Policy",
    "Result",
    "Rules",
    "Ship",
    "Shot",
    "Strategy",
    "duel",
    "evaluate",
    "generate_maps",
    "load_maps",
    "make_player",
    "record",
    "report",
    "save_maps",
    "train",
    "win_rate",
]

_COMMANDS = ("duel", "evaluate", "record", "report", "train", "win_rate")


def __getattr__(name: str) -> Any:
    """Load Gymnasium, Hydra and the rest only when these are used."""
    if name == "envs":
        return import_module("battleship.envs")
    if name == "Policy":
        return import_module("battleship.agents.any_model").Policy
    if name not in _COMMANDS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"battleship.commands.{name}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
