"""A checkpoint as a Stable-Baselines3 model."""

import os
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN as StockDQN
from stable_baselines3.common.logger import Logger

from battleship.agents.config import TrainConfig
from battleship.agents.methods.base import Setup
from battleship.agents.methods.optimiser import Optimiser
from battleship.agents.parts import is_own_choice, named_part
from battleship.agents.storage.checkpoint import load_checkpoint
from battleship.envs.sb3 import BattleshipVecEnv
from battleship.support.code import Code, CodeLike
from battleship.support.errors import warn
from battleship.support.schema import parse

__all__ = ["load_model"]


def load_model(name: str | os.PathLike[str], code: CodeLike = None) -> MaskablePPO | StockDQN:
    """A checkpoint as an SB3 model, for `predict` on the observations that it was trained on.

    With a memory, `predict` takes and returns a state, as sb3-contrib's RecurrentPPO does.
    `code` holds the files or objects of its own network and observation.
    """
    checkpoint = load_checkpoint(name)
    network, warnings = checkpoint.rebuild(Code.for_checkpoint(name, code))
    warn(*warnings)
    config = parse(TrainConfig, checkpoint.metadata.get("config"))
    reward: Any = "shaped" if is_own_choice(config.reward) else config.reward
    env = BattleshipVecEnv(1, config.env, network.obs, reward, actions=config.actions)
    part = named_part("agent", {"name": config.agent.name})
    model = part.make(
        Setup(env, Optimiser(network, config.agent, config.steps), config.agent, part)
    )
    model.set_logger(Logger(None, []))
    return model
