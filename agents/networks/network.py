"""One network for every method: a body with an action head, a value head and an occupancy head."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from battleship.agents.config import DQNConfig, TrainConfig, Weight
from battleship.agents.networks.span import Mix
from battleship.agents.parts import Choice, Parts
from battleship.envs.controls import CONTROLS
from battleship.envs.observations import Observer
from battleship.game.histories import Histories
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError

MASKED = -1e8  # not -inf, which turns into NaN


@dataclass(frozen=True)
class Blueprint:
    """All that it takes to rebuild an agent and play it. Checkpoints store one."""

    rules: Rules
    obs: Choice
    network: Choice
    head: Literal["policy", "q", "dueling"]
    occupancy_gain: Weight
    actions: Literal["cell", "xy", "window"]
    mask: bool
    reveal: bool
    symmetry: bool

    @classmethod
    def of(cls, config: TrainConfig) -> "Blueprint":
        """The agent that `config` trains."""
        agent = config.agent
        return cls(
            rules=config.env,
            obs=config.obs,
            network=config.network,
            head=("dueling" if agent.dueling else "q")
            if isinstance(agent, DQNConfig)
            else "policy",
            occupancy_gain=agent.occupancy_gain if agent.occupancy_weight else 0.0,
            actions=config.actions,
            mask=config.mask,
            reveal=config.reveal,
            symmetry=config.symmetry,
        )


class Outputs(NamedTuple):
    """What a network says about a batch of games."""

    scores: Tensor  # [game, action] logits, or Q values
    value: Tensor  # [game]
    occupancy: Tensor  # [game, cell] logits that a ship hides there
    features: Tensor  # what the body returned


class Plan:
    """What a blueprint needs of a body, and the body's making."""

    def __init__(self, blueprint: Blueprint, parts: Parts) -> None:
        self.blueprint, self.part, self.obs = blueprint, parts["network"], parts["obs"]
        histories = Histories(blueprint.rules, 2)
        controls = CONTROLS[blueprint.actions](histories)
        self.choices, self.view_shape = controls.choices, controls.view_shape
        self.planes = Observer(self.obs, histories).planes + blueprint.reveal

    def make_body(self) -> nn.Module:
        """A new body, with random weights."""
        body = self.part.make(self.planes, rules=self.blueprint.rules, view_shape=self.view_shape)
        if not isinstance(body, nn.Module):
            raise self.part.fault(f"gave a {type(body).__name__}, not a torch.nn.Module.")
        return body


class Network(nn.Module):
    """It is given an observation's planes, and nothing else.

    A body returns [game, channel, y, x], and each cell's outputs come from its own features. One
    with `flat = True` returns [game, channel] for the whole board, and so fits one size only.
    """

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.plan, self.blueprint = plan, plan.blueprint
        self.body = plan.make_body()
        self.flat = bool(getattr(self.body, "flat", False))
        if len(plan.choices) > 1 and not self.flat:
            raise BattleshipError("actions=xy needs a flat network, such as network=mlp.")
        with torch.no_grad():
            features = self.eval().features(torch.zeros(2, plan.planes, *plan.view_shape))
        channels, cells = features.shape[1], plan.view_shape[0] * plan.view_shape[1]
        self.action = Mix(channels, sum(plan.choices) if self.flat else 1)
        self.occupancy = Mix(channels, cells if self.flat else 1)
        self.value = nn.Sequential(nn.Linear(channels, 32), nn.ReLU(), nn.Linear(32, 1))
        nn.init.zeros_(self.action.weight)
        nn.init.zeros_(self.action.bias)
        if self.blueprint.reveal:
            self.register_forward_pre_hook(_nothing_revealed)
        self.eval()

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.action.weight.device

    def features(self, planes: Tensor) -> Tensor:
        """The body's answer, checked."""
        part = self.plan.part
        with part.blamed():
            features = self.body(planes)
        if not isinstance(features, Tensor) or features.dtype != planes.dtype:
            found = getattr(features, "dtype", type(features).__name__)
            raise part.fault(f"returned {found}, not a tensor of float32.")
        wanted = (planes.shape[0], *(() if self.flat else planes.shape[2:]))
        if features.ndim < 2 or (features.shape[0], *features.shape[2:]) != wanted:
            form = "[game, channel]" if self.flat else "[game, channel, y, x]"
            raise part.fault(
                f"returned the shape {tuple(features.shape)} for planes of {tuple(planes.shape)}. "
                f"It must return {form}."
            )
        return features

    def forward(self, planes: Tensor) -> Outputs:
        features = self.features(planes)
        # [channel, game, cell] makes each head one matrix product.
        cells = (features[:, :, None] if self.flat else features.flatten(2)).transpose(0, 1)
        cells = cells.contiguous()
        scores = self.action(cells).transpose(0, 1).flatten(1)
        occupancy = self.occupancy(cells).transpose(0, 1).flatten(1)
        value = self.value(cells.mean(2).T)[:, 0]
        head, gain = self.blueprint.head, self.blueprint.occupancy_gain
        if head == "dueling":
            scores = value[:, None] + scores - scores.mean(1, keepdim=True)
        if gain and len(self.plan.choices) == 1:
            guess = occupancy.detach()
            scores = scores + gain * (guess if head == "policy" else guess.sigmoid())
        return Outputs(scores, value, occupancy, features)

    def mask_from(self, planes: Tensor) -> Tensor:
        """The mask [game, action] for a caller that has only the planes."""
        if not self.blueprint.mask:
            return planes.new_ones((planes.shape[0], sum(self.plan.choices)), dtype=torch.bool)
        unfired = getattr(self.plan.obs.target, "unfired", None)
        if unfired is None:
            raise BattleshipError(
                f"Pass action_masks: obs={self.plan.obs.name} does not give them."
            )
        return planes[:, 0].flatten(1) == unfired


def _nothing_revealed(network: Any, inputs: tuple[Tensor]) -> Tensor:
    """Outside training, the plane that reveals ships is always blank."""
    (planes,) = inputs
    return functional.pad(planes, (0, 0, 0, 0, 0, network.plan.planes - planes.shape[1]))
