"""A model that stock Stable-Baselines3 trained on our env, as a player. Loading one unpickles."""

import io
import json
import zipfile
from math import prod
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from torch import Tensor

from battleship.agents.algorithms.sb3_internals import last_observations
from battleship.agents.player import TorchPlayer
from battleship.envs.observations import Observer
from battleship.envs.planes import OBSERVATIONS
from battleship.game.benchmark_returns import BENCHMARKS
from battleship.game.histories import Histories
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError, warn
from battleship.support.generators import global_generators_kept
from battleship.support.parts import summary

# Nothing is trained further, so these need not be unpickled; a pickled lambda may even crash.
UNUSED = {"learning_rate": 0.0, "lr_schedule": lambda _: 0.0, "clip_range": 0.0, "seed": None}
UNUSED |= {"clip_range_vf": None, "exploration_schedule": None, "buffer_size": 1}


def _load(data: bytes) -> tuple[Any, bool]:
    """The model, and whether it was trained under VecNormalize."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        settings = json.loads(archive.read("data"))
        weights = torch.load(io.BytesIO(archive.read("policy.pth")), "cpu", weights_only=True)
    if "exploration_final_eps" in settings:
        method: Any = DQN
    elif any(name.startswith("lstm_actor.") for name in weights):
        method = RecurrentPPO
    else:  # only the unmasked PPO keeps a plain rollout buffer
        described = json.dumps([settings["policy_class"], settings.get("rollout_buffer_class")])
        method = MaskablePPO if "maskable" in described.lower() else PPO
    with global_generators_kept(), torch.random.fork_rng(devices=[]):
        model = method.load(
            io.BytesIO(data), device="cpu", custom_objects=UNUSED, force_reset=False
        )
    if method is DQN:  # it keeps an original either way, but scaled inputs leave their bounds
        space, seen = model.observation_space, last_observations(model)
        return model, isinstance(seen, np.ndarray) and not all(map(space.contains, seen))
    return model, settings.get("_last_original_obs") is not None


def _stacked(model: Any, rules: Rules) -> str | None:
    """The observation of which the model saw several frames, if its bounds or last inputs tell."""
    space, seen = model.observation_space, last_observations(model)
    if (np.min(space.low), np.max(space.high)) == (-1, 1):
        return "grid"
    for name in ("raw", "ships"):
        size = OBSERVATIONS[name].planes * rules.cells
        if seen is not None and prod(space.shape) > size and prod(space.shape) % size == 0:
            newest = seen.reshape(len(seen), -1)[:, -size:].reshape(len(seen), -1, rules.cells)
            # It begins as a board does: each cell is unknown, a miss or a hit, and not all alike.
            if (newest[:, :3].sum(1) == 1).all() and np.ptp(newest[:, 0], axis=1).any():
                return name
    return None


def _guess_observation(path: str, model: Any, rules: Rules) -> str | None:
    """Each built-in observation has its own shape, but a stack of frames may have it too."""
    wanted, empty = model.observation_space.shape, Histories(rules, 1)
    shapes = {obs: Observer(obs, empty).shape for obs in OBSERVATIONS}
    guess = next((obs for obs, shape in shapes.items() if wanted in (shape, (prod(shape),))), None)
    if guess is None:
        return None
    if guess != "grid" and (stacked := _stacked(model, rules)):
        raise BattleshipError(
            f"{path} has the shape of obs={guess}, but it saw stacked frames of obs={stacked}. "
            "A zip holds no frame stack. Write an observation that draws what it saw, and "
            f"name it as sb3:{path}@FILE.py:NAME"
        )
    warn(
        f"{path} is assumed to see obs={guess}, by its shape, with no stacked frames or other "
        f"wrappers. If it saw something else, its score is wrong. Name it as sb3:{path}@OBS"
    )
    return guess


def load_stock_player(
    path: str, data: bytes, rules: Rules, seed: int, obs: str | None = None
) -> TorchPlayer:
    """It fires at its best unfired cell, whether or not it was trained with a mask.

    Under POPGym's rules a RecurrentPPO gets no mask, as remembering its shots is the task there.
    """
    try:
        model, normalised = _load(data)
    except Exception as error:  # unpickling can raise anything
        raise BattleshipError(
            f"Cannot load {path} as a MaskablePPO, RecurrentPPO, PPO or DQN model "
            f"({summary(error)})."
        ) from None
    policy, space = model.policy.eval(), model.observation_space
    fits = isinstance(space, Box) and model.action_space == Discrete(rules.cells)
    if not fits or (obs := obs or _guess_observation(path, model, rules)) is None:
        raise BattleshipError(
            f"{path} takes observations of {space.shape} and actions of {model.action_space}, "
            f"which no built-in env on a {rules.width}x{rules.height} board has. Pass its "
            f"rules with env=, or name its observation as sb3:{path}@FILE.py:NAME"
        )
    if space.shape not in (shape := Observer(obs, Histories(rules, 1)).shape, (prod(shape),)):
        raise BattleshipError(
            f"{path} takes observations of {space.shape}, and {obs} gives {shape}."
        )
    if normalised:
        warn(
            f"{path} was trained under VecNormalize, whose statistics a zip does not hold. If "
            "they scaled its observations, its score is wrong, unless an observation of your own "
            f"applies them: sb3:{path}@FILE.py:NAME"
        )
    recurrent = isinstance(model, RecurrentPPO)
    mask = not (recurrent and BENCHMARKS.get(rules, "").startswith("popgym"))
    if recurrent and mask:
        warn(f"{path} is kept from repeating a shot, so its score does not test that it remembers.")

    def start(games: int) -> Tensor:
        return torch.zeros(games, 2, policy.lstm_actor.num_layers, policy.lstm_actor.hidden_size)

    def scores(planes: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        given = planes.reshape(-1, *space.shape)
        if isinstance(model, DQN):
            return policy.q_net(given), state
        if not recurrent:
            return policy.get_distribution(given).distribution.logits, state
        pair = state.permute(1, 2, 0, 3).contiguous().unbind()  # each [layer, game, unit]
        chances, pair = policy.get_distribution(given, pair, torch.zeros(len(given)))
        return chances.distribution.logits, torch.stack(pair).permute(2, 0, 1, 3)

    q_values, memory = isinstance(model, DQN), start if recurrent else None
    return TorchPlayer(scores, rules, seed, obs, mask=mask, q_values=q_values, start=memory)
