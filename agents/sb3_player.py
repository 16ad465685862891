"""A model that stock Stable-Baselines3 trained on our env, as a player. Loading one unpickles."""

import io
import json
import zipfile
from math import prod
from typing import Any

import torch
from gymnasium.spaces import Box, Discrete
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from torch import Tensor

from battleship.agents.player import PlaySettings, TorchPlayer
from battleship.envs.planes import OBSERVATIONS
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError
from battleship.support.generators import global_generators_kept
from battleship.support.parts import summary

# Nothing is trained further, so these need not be unpickled; a pickled lambda may even crash.
UNUSED = {"learning_rate": 0.0, "lr_schedule": lambda _: 0.0, "clip_range": 0.0, "seed": None}
UNUSED |= {"clip_range_vf": None, "exploration_schedule": None, "buffer_size": 1}


def _load(data: bytes) -> Any:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        settings = json.loads(archive.read("data"))
    if "exploration_final_eps" in settings:
        method: Any = DQN
    else:  # only the unmasked PPO keeps a plain rollout buffer
        described = json.dumps([settings["policy_class"], settings.get("rollout_buffer_class")])
        method = MaskablePPO if "maskable" in described.lower() else PPO
    with global_generators_kept(), torch.random.fork_rng(devices=[]):
        return method.load(io.BytesIO(data), device="cpu", custom_objects=UNUSED)


def _observation(space: Any, rules: Rules) -> str | None:
    """Each built-in observation has its own number of planes, so the shape names it."""
    for name, drawer in OBSERVATIONS.items():
        shape = (drawer.planes, rules.height, rules.width)
        if isinstance(space, Box) and space.shape in (shape, (prod(shape),)):
            return name
    return None


def load_stock_player(path: str, data: bytes, rules: Rules, seed: int) -> TorchPlayer:
    """It fires at its best unfired cell, whether or not it was trained with a mask."""
    try:
        model = _load(data)
    except Exception as error:  # unpickling can raise anything
        raise BattleshipError(
            f"Cannot load {path} as a MaskablePPO, PPO or DQN model ({summary(error)})."
        ) from None
    policy, space = model.policy.eval(), model.observation_space
    obs = _observation(space, rules)
    if obs is None or model.action_space != Discrete(rules.cells):
        raise BattleshipError(
            f"{path} takes observations of {space.shape} and actions of {model.action_space}, "
            f"which no built-in env on a {rules.width}x{rules.height} board has. Pass its "
            "rules with env=, or wrap it in a class that uses battleship.envs.observe."
        )

    def scores(planes: Tensor) -> Tensor:
        given = planes.reshape(-1, *space.shape)
        if isinstance(model, DQN):
            return policy.q_net(given)
        return policy.get_distribution(given).distribution.logits

    return TorchPlayer(scores, PlaySettings(obs, values=isinstance(model, DQN)), rules, seed)
