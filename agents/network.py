"""One network for every method: a body with an action head, a value head and an occupancy head."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from battleship.agents.bodies import BODIES, FlatBody, Mix
from battleship.agents.config import DQNConfig, NetworkConfig, TrainConfig, Weight
from battleship.envs.observations import observer_class
from battleship.game.rules import Rules

MASKED = -1e8  # not -inf, which turns into NaN


@dataclass(frozen=True)
class Blueprint:
    """All that it takes to rebuild an agent and play it. Checkpoints store one."""

    rules: Rules
    obs: str
    network: NetworkConfig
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
            obs=config.obs.name,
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


class Network(nn.Module):
    """Reads the first `planes` planes. Training targets that ride behind them are cut off."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.blueprint = blueprint
        config, rules = blueprint.network, blueprint.rules
        self.planes = observer_class(blueprint.obs).planes + blueprint.reveal
        actions = cells = 1
        self.body: nn.Module
        if config.name == "mlp":
            cells = 9 if blueprint.actions == "window" else rules.cells
            actions = rules.width + rules.height if blueprint.actions == "xy" else cells
            self.body = FlatBody(self.planes * cells, config)
        else:
            self.body = BODIES[config.name](self.planes, config)
        self.action = Mix(config.channels, actions)
        self.occupancy = Mix(config.channels, cells)
        self.value = nn.Sequential(nn.Linear(config.channels, 32), nn.ReLU(), nn.Linear(32, 1))
        nn.init.zeros_(self.action.weight)
        nn.init.zeros_(self.action.bias)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.action.weight.device

    def forward(self, observations: Tensor) -> Outputs:
        planes = observations[:, : self.planes]
        if planes.shape[1] < self.planes:  # outside training, the reveal plane is always blank
            planes = functional.pad(planes, (0, 0, 0, 0, 0, 1))
        features = self.body(planes).contiguous()
        scores = self.action(features).transpose(0, 1).flatten(1)
        occupancy = self.occupancy(features).transpose(0, 1).flatten(1)
        value = self.value(features.mean(2).T)[:, 0]
        head, gain = self.blueprint.head, self.blueprint.occupancy_gain
        if head == "dueling":
            scores = value[:, None] + scores - scores.mean(1, keepdim=True)
        if gain and self.blueprint.actions != "xy":
            guess = occupancy.detach()
            scores = scores + gain * (guess if head == "policy" else guess.sigmoid())
        return Outputs(scores, value, occupancy)

    def unfired(self, observations: Tensor) -> Tensor:
        """The mask [game, cell], read from the first plane."""
        return observations[:, 0].flatten(1) == (0 if self.blueprint.obs == "grid" else 1)


def occupancy_loss(outputs: Outputs, observations: Tensor) -> Tensor:
    """Cross-entropy against the last plane: 1 on hidden ships, 0 on water, -1 where fired."""
    labels = observations[:, -1].flatten(1)
    known = (labels >= 0).float()
    total = functional.binary_cross_entropy_with_logits(
        outputs.occupancy, labels * known, weight=known, reduction="sum"
    )
    return total / torch.clamp(known.sum(), min=1)
