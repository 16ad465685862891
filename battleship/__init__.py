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
    from battleship.api.duel_policy import win_rate
    from battleship.api.duels import duel
    from battleship.api.recording import record
    from battleship.api.scoring import evaluate
    from battleship.api.training import train

__all__ = [
    "BattleshipError",
    "Board",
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
    "save_maps",
    "train",
    "win_rate",
]

_MODULES = {
    "duel": "duels",
    "evaluate": "scoring",
    "record": "recording",
    "train": "training",
    "win_rate": "duel_policy",
}


def __getattr__(name: str) -> Any:
    """Load Gymnasium, Hydra and the rest only when these are used."""
    if name == "envs":
        return import_module("battleship.envs")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"battleship.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
