"""Gymnasium environments. Importing this package registers `Battleship-v0`."""

from importlib import import_module
from types import ModuleType

import gymnasium

from battleship.envs.events import Step
from battleship.envs.observations import observe
from battleship.envs.rewards import Reward
from battleship.envs.single import BattleshipEnv
from battleship.envs.vector import BattleshipVectorEnv

__all__ = ["BattleshipEnv", "BattleshipVectorEnv", "Reward", "Step", "observe"]

gymnasium.register(
    "Battleship-v0",
    entry_point="battleship.envs.single:BattleshipEnv",
    vector_entry_point="battleship.envs.vector:BattleshipVectorEnv",
    disable_env_checker=True,  # the tests run the full checker, and this one slows every step
)


def __getattr__(name: str) -> ModuleType:
    """Load PettingZoo only when `duel_v0` is used."""
    if name != "duel_v0":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("battleship.envs.duel_v0")
