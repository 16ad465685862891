"""A `Network` behind the policy interface of sb3-contrib's MaskablePPO."""

from collections.abc import Sequence
from typing import Any

import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor

from battleship.agents.methods.base import NoFeatures, planes_and_mask
from battleship.agents.methods.optimiser import require_finite
from battleship.agents.networks.network import MASKED, Network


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
            if not deterministic:  # the Gumbel-max trick; the noise is finite, so masks hold
                logs = logs - (-torch.rand_like(logs).clamp_(min=1e-20).log_()).log_()
            chosen.append(logs.argmax(1))
        return torch.stack(chosen, 1).squeeze(1)

    def log_prob(self, actions: Tensor) -> Tensor:
        columns = actions.long().reshape(actions.shape[0], -1).split(1, 1)
        parts = [logs.gather(1, column) for logs, column in zip(self._logs, columns, strict=True)]
        return torch.cat(parts, 1).sum(1)

    def entropy(self) -> Tensor:
        logs = torch.cat(self._logs, 1).clamp(min=-30)  # exp is slow where it underflows
        return -(logs.exp() * logs).sum(1)


class Policy(MaskableActorCriticPolicy):
    """A masked agent is masked even if no mask is given."""

    def __init__(self, space: Any, actions: Any, rate: Any, network: Network) -> None:
        super().__init__(
            space, actions, rate, [], ortho_init=False, features_extractor_class=NoFeatures
        )
        del self.action_net, self.value_net
        self.network = network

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
