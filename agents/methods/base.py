"""What PPO and DQN share: how they are set up, what they learn from, and the hook for a loss."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor
from torch.nn import functional

from battleship.agents.methods.optimiser import Losses, Optimiser
from battleship.agents.networks.network import Network, Outputs
from battleship.support.parts import Part


@dataclass(frozen=True)
class Setup:
    """What an agent's constructor is given."""

    env: VecEnv
    optimiser: Optimiser
    config: Any  # the method's settings, from `agent`
    part: Part


class Batch(NamedTuple):
    """A minibatch of steps, each as it was before its shot.

    For a memory they are in order: one env's `agent.rollout` steps, then the next env's.
    """

    planes: Tensor  # [step, plane, y, x], or [step, input]
    mask: Tensor  # [step, action], True where it was allowed
    actions: Tensor  # [step], or [step, 2] under actions=xy
    labels: Mapping[str, Tensor]  # [step, cell] of what only training knows: `ships`, `teacher`


class NoFeatures(BaseFeaturesExtractor):
    """SB3 insists on an extractor, but our policies hand the planes straight to a `Network`."""

    def __init__(self, space: Any) -> None:
        super().__init__(space, 1)


def planes_and_mask(network: Network, obs: Any, masks: Any = None) -> tuple[Tensor, Tensor]:
    """The planes and the mask: from training's fields, or from the planes of `Battleship-v0`."""
    if isinstance(obs, Mapping):
        return obs["planes"], obs["mask"].bool()
    if masks is None or not network.spec.mask:
        return obs, network.mask_from(obs)
    return obs, torch.as_tensor(masks, device=obs.device).bool().reshape(obs.shape[0], -1)


def occupancy_loss(outputs: Outputs, ships: Tensor) -> Tensor:
    """Cross-entropy against the hidden ships, on the cells whose label is not -1."""
    known = (ships >= 0).float()
    total = functional.binary_cross_entropy_with_logits(
        outputs.occupancy, ships * known, weight=known, reduction="sum"
    )
    return total / torch.clamp(known.sum(), min=1)


class Method:
    """Mixed into each method's SB3 model."""

    def _model_keywords(self, setup: Setup) -> dict[str, Any]:
        """Keep the setup, and return the keywords that every SB3 model takes."""
        self.optimiser, self.config, self._part = setup.optimiser, setup.config, setup.part
        network = self.optimiser.network
        return {
            "env": setup.env,
            "batch_size": self.config.minibatch,
            "gamma": self.config.gamma,
            "policy_kwargs": {"network": network},
            "device": network.device,
        }

    def extra_losses(self, outputs: Outputs, batch: Batch) -> Mapping[str, Tensor]:
        """Override this to add losses. Each is a scalar tensor, and is logged as `loss/<name>`."""
        return {}

    def scalars(self) -> dict[str, float]:
        """Numbers for the log, by tag."""
        return {}

    def _batch(self, samples: Any) -> Batch:
        obs, actions = samples.observations, samples.actions.long().squeeze(1)
        fields = obs if isinstance(obs, Mapping) else {}
        labels = {name: fields[name] for name in fields if name not in ("planes", "mask")}
        masks = getattr(samples, "action_masks", None)
        return Batch(*planes_and_mask(self.optimiser.network, obs, masks), actions, labels)

    def _gradient_step(self, done: int, losses: Losses, outputs: Outputs, batch: Batch) -> None:
        """Take one gradient step on the method's own losses, and on those that all share."""
        if self.config.occupancy_weight and "ships" in batch.labels:
            ships, network = batch.labels["ships"], self.optimiser.network
            if network.has_memory and not network.spec.mask:
                ships = ships.clamp(
                    min=0
                )  # a fired cell hides nothing, which teaches not to repeat
            error = occupancy_loss(outputs, ships)
            losses["occupancy"] = (self.config.occupancy_weight, error)
        extras = self.extra_losses(outputs, batch)
        if not isinstance(extras, Mapping):
            raise self._part.fault("must return a dict from extra_losses: {name: loss}.")
        for name, loss in extras.items():
            if not isinstance(loss, Tensor) or loss.numel() != 1:
                found = f"the shape {tuple(loss.shape)}" if isinstance(loss, Tensor) else type(loss)
                raise self._part.fault(f"gave {found} for the loss {name}, not a scalar tensor.")
            if name in losses:
                raise self._part.fault(f"gave a loss named {name}, as one of the kit's is.")
            if not loss.isfinite() and outputs.scores.isfinite().all():
                raise self._part.fault(f"gave NaN or infinity for the loss {name}.")
            losses[name] = (1.0, loss.reshape(()))
        self.optimiser.step(done, losses)
