"""Our networks in other people's tools: as SB3 features extractors, and through torch.export."""

import os
from typing import Any

import torch
from gymnasium.spaces import Box
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from battleship.agents.networks.network import MASKED, Network, has_memory
from battleship.agents.parts import named_part
from battleship.agents.storage.checkpoint import load_checkpoint
from battleship.support.code import Code, CodeLike
from battleship.support.errors import BattleshipError, warn


class FeaturesExtractor(BaseFeaturesExtractor):
    """A network's body, flattened, for `policy_kwargs["features_extractor_class"]`.

    `network` is a name or a class, and `options` are that network's.
    """

    def __init__(self, observation_space: Box, network: Any = "span", **options: Any) -> None:
        planes, *view_shape = observation_space.shape
        if len(view_shape) != 2:
            raise BattleshipError("A network needs observations of the shape [plane, y, x].")
        part = named_part("network", {"name": network, **options})
        if has_memory(part.target):
            raise part.fault("has a memory, and a features extractor cannot carry its state.")
        body = part.make(planes, view_shape=tuple(view_shape))
        with torch.no_grad(), part.blamed():
            size = body.eval()(torch.zeros(2, *observation_space.shape))[0].numel()
        super().__init__(observation_space, size)
        self.body = body.train()

    def forward(self, observations: Tensor) -> Tensor:
        return self.body(observations).flatten(1)


class _Logits(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.masks = hasattr(network.obs.target, "unfired")

    def masked(self, scores: Tensor, planes: Tensor) -> Tensor:
        return torch.where(self.network.mask_from(planes), scores, MASKED) if self.masks else scores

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
