"""What every algorithm shares: its settings, how it is set up, and the hook for a loss."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import torch
from pydantic import Field
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor
from torch.nn import functional

from battleship.agents.algorithms.optimiser import Losses, Optimiser
from battleship.agents.algorithms.policy import planes_and_mask
from battleship.agents.algorithms.sb3_internals import ReloadableModel
from battleship.agents.config import Rate, Share, Size, TrainConfig, Weight
from battleship.agents.networks.network import Head, Outputs
from battleship.support.errors import UnknownKey, unknown
from battleship.support.parts import Part
from battleship.support.schema import parse


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The keys under `agent` that every algorithm has. configs/agent/ppo.yaml describes them."""

    envs: Size
    minibatch: Annotated[int, Field(ge=2, le=2**20)]
    optimiser: Literal["soapw", "soap", "adamw", "adam"]
    learning_rate: Rate
    max_grad_norm: Rate
    gamma: Share
    weight_decay: Share = 0.03
    max_precond_dim: Size = 160
    occupancy_weight: Weight = 0.0
    occupancy_gain: Weight = 0.0

    @property
    def head(self) -> Head:
        """What the network's scores are: logits, or a kind of Q values."""
        return "policy"

    @property
    def steps_kept(self) -> tuple[int, str]:
        """How many steps the algorithm holds in memory, and the keys that decide it."""
        return self.envs, "agent.envs"

    @property
    def largest_minibatch(self) -> int:
        """The most steps that one update may hold."""
        return self.minibatch

    def for_a_dry_run(self, games: int) -> Self:
        """Settings that reach an update within four steps of so many games, and do no harm."""
        return replace(self, envs=games, minibatch=games, learning_rate=1e-6)

    def check(self, config: TrainConfig, has_memory: bool) -> None:
        """Refuse a new run that this algorithm cannot train."""

    def idle_keys(self) -> dict[str, str]:
        """The keys that have no effect under these settings, each with what it would need."""
        idle = {}
        if not self.optimiser.endswith("w"):
            idle["weight_decay"] = "agent.optimiser=soapw or adamw"
        if self.optimiser.startswith("adam"):
            idle["max_precond_dim"] = "agent.optimiser=soapw or soap"
        if not self.occupancy_weight:
            idle["occupancy_gain"] = "agent.occupancy_weight above 0"
        return idle


@dataclass(frozen=True)
class Setup:
    """What an agent's constructor is given."""

    env: VecEnv
    optimiser: Optimiser
    config: Any  # the algorithm's settings, from `agent`
    part: Part


class Batch(NamedTuple):
    """A minibatch of steps, each as it was before its shot.

    For a memory they are in order: one env's `agent.rollout` steps, then the next env's.
    """

    planes: Tensor  # [step, plane, y, x], or [step, input]
    mask: Tensor  # [step, action], True where it was allowed
    actions: Tensor  # [step], or [step, 2] under actions=xy
    labels: Mapping[str, Tensor]  # [step, cell] of what only training knows: `ships`, `teacher`
    returns: Tensor  # [step] what the value, or the action's Q, is fitted to
    advantages: Tensor  # [step] the return less the position's value, not normalised


def occupancy_loss(outputs: Outputs, ships: Tensor) -> Tensor:
    """Cross-entropy against the hidden ships, on the cells whose label is not -1."""
    known = (ships >= 0).float()
    total = functional.binary_cross_entropy_with_logits(
        outputs.occupancy, ships * known, weight=known, reduction="sum"
    )
    return total / torch.clamp(known.sum(), min=1)


class Algorithm(ReloadableModel):
    """Mixed into a Stable-Baselines3 model, so that a run can train it.

    A run makes one with a `Setup`, and calls `learn(1)` for each rollout and its update.
    """

    Settings: ClassVar[type[Settings]] = Settings
    defaults: ClassVar[str | None] = None  # the file in configs/agent that a subclass starts from

    def model_keywords(self, setup: Setup) -> dict[str, Any]:
        """Keep the setup, and return the keywords that every SB3 model takes."""
        self.optimiser, self.config, self._part = setup.optimiser, setup.config, setup.part
        network = self.optimiser.network
        return {
            "env": setup.env,
            "learning_rate": self.config.learning_rate,
            "max_grad_norm": self.config.max_grad_norm,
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

    def batch_of(self, samples: Any, returns: Tensor, advantages: Tensor) -> Batch:
        """The samples of an SB3 buffer, as a loss is given them."""
        obs, actions = samples.observations, samples.actions.long().squeeze(1)
        shown = obs if isinstance(obs, Mapping) else {}
        labels = {name: shown[name] for name in shown if name not in ("planes", "mask")}
        masks = getattr(samples, "action_masks", None)
        planes, mask = planes_and_mask(self.optimiser.network, obs, masks)
        return Batch(planes, mask, actions, labels, returns, advantages)

    def gradient_step(self, done: int, losses: Losses, outputs: Outputs, batch: Batch) -> None:
        """Descend the algorithm's own losses and those that all share, after `done` steps."""
        if self.config.occupancy_weight and "ships" in batch.labels:
            ships, network = batch.labels["ships"], self.optimiser.network
            if network.has_memory and not network.spec.mask:
                ships = ships.clamp(min=0)  # a fired cell hides nothing, so it is not fired again
            losses["occupancy"] = (self.config.occupancy_weight, occupancy_loss(outputs, ships))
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
        rate = self.optimiser.share_of_rate(done) * self.peak_rate()
        self.optimiser.step(losses, rate, self.max_grad_norm)


def algorithm_class(part: Part) -> type[Algorithm]:
    """The class that `agent` names."""
    if not (isinstance(part.target, type) and issubclass(part.target, Algorithm)):
        raise part.fault("must be a subclass of battleship.agents.PPO, DQN, Distill or OnPolicy.")
    return part.target


def with_settings(part: Part) -> tuple[Part, Settings]:
    """Split the keys under `agent`: those of the class's `Settings`, and its constructor's."""
    schema = algorithm_class(part).Settings
    names = [field.name for field in fields(schema)]
    own = replace(part, options={k: v for k, v in part.options.items() if k not in names})
    try:
        own.keywords(1, rules=None)
    except UnknownKey as error:
        known = [f"agent.{name}" for name in (*names, *own.option_names(1))]
        hint = unknown("key", error.key, known)
        raise UnknownKey(part.fault(f"has no such key. {hint}"), error.key) from None
    return own, parse(schema, {k: v for k, v in part.options.items() if k in names}, "agent")
