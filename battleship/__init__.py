"""Train reinforcement-learning agents to play Battleship, and score them honestly."""

from battleship.game.board import Board, Ship
from battleship.game.dealing import generate_maps
from battleship.game.mapfile import load_maps, save_maps
from battleship.game.rules import Result, Rules, Shot
from battleship.game.strategy import Strategy
from battleship.players import make_player
from battleship.support.errors import BattleshipError

__all__ = [
    "BattleshipError",
    "Board",
    "Result",
    "Rules",
    "Ship",
    "Shot",
    "Strategy",
    "generate_maps",
    "load_maps",
    "make_player",
    "save_maps",
]
