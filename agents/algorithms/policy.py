"""Our networks behind the policy interface of sb3-contrib's MaskablePPO."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from gymnasium.spaces import MultiDiscrete
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor

from battleship.agents.algorithms.optimiser import require_finite
from battleship.agents.networks.network import MASKED, BoardNetwork
from battleship.agents.networks.standalone import ActorCritic, network_part
from battleship.game.rules import RulesLike, as_rules
from battleship.support.errors import BattleshipError


class NoFeatures(BaseFeaturesExtractor):
    """SB3 insists on an extractor, but our policies hand the planes straight to a network."""

    def __init__(self, space: Any) -> None:
        super().__init__(space, 1)


def planes_and_mask(network: BoardNetwork, obs: Any, masks: Any = None) -> tuple[Tensor, Tensor]:
    """The planes and the mask: from training's fields, or from `Battleship-v1` and its masks."""
    if isinstance(obs, Mapping):
        return obs["planes"], obs["mask"].bool()
    if masks is None:
        return obs, network.mask_from(obs)
    return obs, torch.as_tensor(masks, device=obs.device).bool().reshape(obs.shape[0], -1)


def gumbel_noise(like: Tensor) -> Tensor:
    """The best of some logits plus this noise is a draw from their softmax. It is finite."""
    return -(-torch.rand_like(like).clamp_(min=1e-20).log_()).log_()


class Choices:
    """Independent categorical choices: one, or x and y.

    Training uses it in place of SB3's distribution, which normalises its logits three times a call.
    """

    def __init__(self, scores: Tensor, mask: Tensor, sizes: Sequence[int]) -> None:
        if not torch.compiler.is_compiling():
            require_finite(scores.sum())
        logits = torch.where(mask, scores, MASKED)
        self._logs = [part.log_softmax(1) for part in logits.tensor_split(list(sizes[:-1]), 1)]

    def get_actions(self, deterministic: bool = False) -> Tensor:
        chosen = []
        for logs in self._logs:
            chosen.append((logs if deterministic else logs + gumbel_noise(logs)).argmax(1))
        return torch.stack(chosen, 1).squeeze(1)

    def log_prob(self, actions: Tensor) -> Tensor:
        columns = actions.long().reshape(actions.shape[0], -1).split(1, 1)
        parts = [logs.gather(1, column) for logs, column in zip(self._logs, columns, strict=True)]
        return torch.cat(parts, 1).sum(1)

    def entropy(self) -> Tensor:
        logs = torch.cat(self._logs, 1).clamp(min=-30)  # exp is slow where it underflows
        return -(logs.exp() * logs).sum(1)


class BoardPolicy(MaskableActorCriticPolicy):
    """One of the kit's networks, heads included, as the policy of a `MaskablePPO`.

    Args:
        network: A network's name or class, or a dict of its `name` and its options.
        rules: For a network of your own that has a parameter `rules`.

    Example:
        ```python
        MaskablePPO(BoardPolicy, env, policy_kwargs={"network": "span"})
        ```
    """

    def __init__(
        self,
        observation_space: Any,
        action_space: Any,
        lr_schedule: Any,
        network: Any = "span",
        rules: RulesLike = "contest",
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(
            observation_space,
            action_space,
            lr_schedule,
            net_arch=[],
            ortho_init=False,
            features_extractor_class=NoFeatures,
            optimizer_class=optimizer_class,
            optimizer_kwargs=optimizer_kwargs,
        )
        del self.action_net, self.value_net
        self._given = {"network": network, "rules": rules}
        if isinstance(network, ActorCritic):
            raise BattleshipError("BoardPolicy makes its own network. Give it a name or a class.")
        if not isinstance(network, BoardNetwork):
            several = isinstance(action_space, MultiDiscrete)
            choices = tuple(map(int, action_space.nvec if several else [action_space.n]))
            shape = observation_space.shape
            network = BoardNetwork(network_part(network), shape, choices, as_rules(rules))
        self.network: BoardNetwork = network
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = optimizer_class(self.parameters(), **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        """What `save` stores, for `load` to call the constructor with."""
        stock = super()._get_constructor_parameters()
        names = (
            "observation_space",
            "action_space",
            "lr_schedule",
            "optimizer_class",
            "optimizer_kwargs",
        )
        return {name: stock[name] for name in names} | self._given

    def _evaluate(self, obs: Any, masks: Any) -> tuple[Choices, Tensor]:
        planes, mask = planes_and_mask(self.network, obs, masks)
        outputs = self.network(planes)
        return Choices(outputs.scores, mask, self.network.choices), outputs.value[:, None]

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        choices, values = self._evaluate(obs, action_masks)
        actions = choices.get_actions(deterministic)
        return actions, values, choices.log_prob(actions)

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        choices, values = self._evaluate(obs, action_masks)
        return values, choices.log_prob(actions), choices.entropy()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        planes, mask = planes_and_mask(self.network, obs, action_masks)
        scores = self.network(planes).scores
        return self.action_dist.proba_distribution(torch.where(mask, scores, MASKED))

    def predict_values(self, obs: Any) -> Tensor:
        return self.network(obs["planes"] if isinstance(obs, dict) else obs).value[:, None]
