"""Gymnasium environments. Importing this package registers `Battleship-v1` and `-v0`."""

from importlib import import_module
from types import ModuleType

import gymnasium

from battleship.envs.env import BattleshipEnv
from battleship.envs.events import Step
from battleship.envs.observations import observe
from battleship.envs.rewards import Reward
from battleship.envs.vector import BattleshipVectorEnv

__all__ = ["BattleshipEnv", "BattleshipVectorEnv", "Reward", "Step", "observe"]

# The tests run the full checker. The one that `make` adds slows every step.
gymnasium.register(
    "Battleship-v0",
    entry_point="battleship.envs.single:BattleshipEnv",
    vector_entry_point="battleship.envs.single:BattleshipVectorEnv",
    disable_env_checker=True,
)
gymnasium.register(
    "Battleship-v1",
    entry_point="battleship.envs:BattleshipEnv",
    vector_entry_point="battleship.envs:BattleshipVectorEnv",
    disable_env_checker=True,
)


def __getattr__(name: str) -> ModuleType:
    """Load PettingZoo only when `duel_v0` is used."""
    if name != "duel_v0":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("battleship.envs.duel_v0")
