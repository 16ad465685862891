"""The SB3 model of each method, for training and for `predict`."""

import os

from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN as StockDQN
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from battleship.agents.checkpoint import load_checkpoint
from battleship.agents.config import DistillConfig, DQNConfig, TrainConfig
from battleship.agents.distill import Distill
from battleship.agents.dqn import DQN
from battleship.agents.optimiser import Optimiser
from battleship.agents.ppo import PPO
from battleship.envs.sb3 import BattleshipVecEnv
from battleship.support.schema import parse

__all__ = ["load_model"]


def build_model(config: TrainConfig, env: VecEnv, optimiser: Optimiser) -> PPO | DQN:
    """The model that trains the optimiser's network in `env`."""
    agent = config.agent
    model: PPO | DQN
    if isinstance(agent, DQNConfig):
        model = DQN(env, optimiser, agent)
    else:
        model = (Distill if isinstance(agent, DistillConfig) else PPO)(env, optimiser, agent)
    model.set_logger(Logger(None, []))  # the run does its own logging
    return model


def load_model(name: str | os.PathLike[str]) -> MaskablePPO | StockDQN:
    """A checkpoint as an SB3 model, for `predict` on the observations that it was trained on."""
    checkpoint = load_checkpoint(name)
    config = parse(TrainConfig, checkpoint.metadata.get("config"))
    env = BattleshipVecEnv(1, config.env, config.obs.name, config.reward, actions=config.actions)
    return build_model(config, env, Optimiser(checkpoint.network, config.agent, config.steps))
