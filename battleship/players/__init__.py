"""Naming, loading and hosting players."""

from battleship.players.names import BASELINES, make_player

__all__ = ["BASELINES", "make_player"]
