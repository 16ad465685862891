"""Our networks for other people's training loops."""

from collections.abc import Mapping
from typing import Any

import torch
from gymnasium.spaces import Box
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor

from battleship.agents.networks.network import BoardNetwork, has_memory
from battleship.agents.parts import group_defaults, named_part
from battleship.envs.observations import Observer, ObsLike
from battleship.game.histories import Histories
from battleship.game.rules import CONTEST, RulesLike, as_rules
from battleship.support.errors import BattleshipError
from battleship.support.parts import Part


def _without_memory(part: Part) -> Part:
    if has_memory(part.target):
        raise part.fault("has a memory, whose state only the kit's own training carries.")
    return part


def network_part(network: Any, **options: Any) -> Part:
    """The network that `train` makes of this name or class, or of a dict with one as its `name`."""
    choice = {**(network if isinstance(network, Mapping) else {"name": network}), **options}
    if defaults := group_defaults("network", choice.get("name")):
        choice = defaults | choice | {"name": defaults["name"]}
    return _without_memory(named_part("network", choice))


class ActorCritic(BoardNetwork):
    """What `make_network` returns."""

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        outputs = super().forward(planes)
        return outputs.scores, outputs.value


def make_network(
    network: Any = "span", obs: ObsLike = "deduced", rules: RulesLike = CONTEST, **options: Any
) -> ActorCritic:
    """A new torch module, from a batch of observations to `(scores [game, cell], value [game])`.

    The scores are not masked. Every network but `mlp` fits any board.

    Args:
        network: A network's name, as `train` takes it, or a class of your own.
        obs: The observation that it will be shown.
        rules: The game, which matters to `mlp` and to a network of your own that asks for it.
        **options: The network's options, such as `channels`.

    Example:
        ```python
        scores, value = make_network("span", obs="deduced")(torch.zeros(1, 16, 10, 10))
        ```
    """
    rules = as_rules(rules)
    shape = Observer(obs, Histories(rules, 2)).shape
    return ActorCritic(network_part(network, **options), shape, (rules.cells,), rules).train()


class FeaturesExtractor(BaseFeaturesExtractor):
    """A network's body, flattened, for `policy_kwargs["features_extractor_class"]`.

    `network` is a name or a class, and `options` are that class's.
    """

    def __init__(self, observation_space: Box, network: Any = "span", **options: Any) -> None:
        planes, *view_shape = observation_space.shape
        if len(view_shape) != 2:
            raise BattleshipError("A network needs observations of the shape [plane, y, x].")
        part = _without_memory(named_part("network", {"name": network, **options}))
        body = part.make(planes, view_shape=tuple(view_shape))
        with torch.no_grad(), part.blamed():
            size = body.eval()(torch.zeros(2, *observation_space.shape))[0].numel()
        super().__init__(observation_space, size)
        self.body = body.train()

    def forward(self, observations: Tensor) -> Tensor:
        return self.body(observations).flatten(1)
