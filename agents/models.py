"""A checkpoint in other people's tools: as a Stable-Baselines3 model, or through torch.export."""

import os
from dataclasses import fields
from typing import Any

import torch
from torch import Tensor, nn

from battleship.agents.algorithms.base import Setup, with_settings
from battleship.agents.algorithms.optimiser import Optimiser
from battleship.agents.networks.network import MASKED, Network
from battleship.agents.parts import group_defaults, is_own_choice, named_part
from battleship.agents.storage.checkpoint import load_checkpoint
from battleship.envs.sb3 import BattleshipVecEnv
from battleship.game.placers import PLACERS
from battleship.support.code import Code, CodeLike
from battleship.support.errors import BattleshipError, warn

__all__ = ["load_model"]


def _reward_not_supplied(step: object) -> None:
    raise BattleshipError("To learn on, name its reward's file in code=, or call set_env.")


def load_model(name: str | os.PathLike[str], code: CodeLike = None) -> Any:
    """A checkpoint as an SB3 model: a `MaskablePPO`, or a `DQN` if its scores are Q values.

    It has the settings that it was trained with, and an env with its run's reward, turn cap and any
    built-in placer, so `learn` goes on from there. For other maps, call `set_env`. With
    a memory, `predict` takes and returns a state, as sb3-contrib's RecurrentPPO does.

    Args:
        name: A checkpoint, a run folder or `pretrained/<name>`.
        code: The files or objects of its own network and observation, and any reward.
    """
    checkpoint = load_checkpoint(name)
    network, warnings = checkpoint.rebuild(supplied := Code.for_checkpoint(name, code))
    warn(*warnings)
    config, spec = checkpoint.metadata["config"], network.spec
    choice = group_defaults("agent", "ppo" if spec.head == "policy" else "dqn")
    known = [field.name for field in fields(named_part("agent", choice).target.Settings)]  # type: ignore[attr-defined]
    choice |= {key: value for key, value in config["agent"].items() if key in known}
    part, settings = with_settings(named_part("agent", choice))
    reward = config["reward"]
    if is_own_choice(reward):
        found = supplied.find(reward["name"], checkpoint.metadata["sources"].get("reward"))
        reward = reward | {"name": found} if found else _reward_not_supplied
    env = BattleshipVecEnv(
        settings.envs,
        spec.rules,
        network.obs,
        reward,
        actions=spec.actions,
        placer=config.get("placer") if config.get("placer") in PLACERS else None,
        max_episode_steps=config.get("max_turns"),
    )
    return part.make(Setup(env, Optimiser(network, settings), settings, part))


class _Logits(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.masks = hasattr(network.obs.target, "unfired")

    def masked(self, scores: Tensor, planes: Tensor) -> Tensor:
        return scores.masked_fill(~self.network.mask_from(planes), MASKED) if self.masks else scores

    def forward(self, planes: Tensor, state: Tensor | None = None) -> Any:
        if state is None:
            return self.masked(self.network(planes).scores, planes)
        outputs, state = self.network.step(planes, state)
        return self.masked(outputs.scores, planes), state


def export_policy(
    name: str | os.PathLike[str], code: CodeLike = None
) -> torch.export.ExportedProgram:
    """A checkpoint as a program from a batch of observations to [game, action] logits or Q values.

    Fired cells get -1e8, except under `obs=last` or your own, where you apply any mask. With a
    memory, the program maps (observations, state) to (logits, state), and each row of the state
    in its `example_inputs` is that of a new game.

    Args:
        name: A checkpoint, a run folder or `pretrained/<name>`.
        code: The files or objects of its own network and observation.

    Example:
        >>> export_policy("pretrained/ppo").module()(planes)  # doctest: +SKIP
    """
    network, warnings = load_checkpoint(name).rebuild(Code.for_checkpoint(name, code))
    warn(*warnings)
    planes, *view_shape = network.input_shape
    example = [torch.zeros(3, planes - network.spec.reveal, *view_shape)]
    example += [network.start(3).detach()] if network.has_memory else []
    games = [{0: torch.export.Dim.AUTO} for _ in example]
    return torch.export.export(_Logits(network), (*example,), dynamic_shapes=games, strict=False)
