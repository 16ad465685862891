"""One network for every algorithm: a body, with heads for the action, the value and occupancy."""

from dataclasses import dataclass
from math import prod
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from battleship.agents.config import Weight
from battleship.agents.networks.layers import Pointwise
from battleship.agents.parts import Choice, Parts, is_own_choice
from battleship.envs.controls import CONTROLS
from battleship.envs.observations import Observer
from battleship.game.histories import Histories
from battleship.game.rules import Rules
from battleship.support.errors import BattleshipError
from battleship.support.parts import Part

MASKED = -1e8  # not -inf, which turns into NaN
GAP_SCALE = 0.1  # of `dueling-best`: the gaps between good cells are far smaller than the value

# The scores are logits, or Q values: as they come, or as the value plus each score less the mean
# score, or less the best one.
Head = Literal["policy", "q", "dueling", "dueling-best"]


@dataclass(frozen=True)
class AgentSpec:
    """All that it takes to rebuild an agent and play it. Checkpoints store one."""

    rules: Rules
    obs: Choice
    network: Choice
    head: Head
    occupancy_gain: Weight
    actions: Literal["cell", "xy", "window"]
    mask: bool
    reveal: bool
    symmetry: bool


class Outputs(NamedTuple):
    """What a network says about a batch of games."""

    scores: Tensor  # [game, action] logits, or Q values
    value: Tensor  # [game]
    occupancy: Tensor  # [game, cell] logits that a ship hides there
    features: Tensor  # what the body returned


def has_memory(kind: object) -> bool:
    """Whether this class has a method `start`. A layer of that name is no memory."""
    return callable(getattr(kind, "start", None))


def make_body(part: Part, shape: tuple[int, ...], rules: Rules) -> nn.Module:
    """A new body with random weights, for observations of this shape."""
    offered = {"rules": rules, "view_shape": shape[1:]}
    body = None if has_memory(part.target) else part.make(shape[0], **offered)
    if has_memory(part.target) or has_memory(type(body)):  # a function shows it only by its result
        body = part.make(prod(shape), **offered)
    if not isinstance(body, nn.Module):
        raise part.fault(f"gave a {type(body).__name__}, not a torch.nn.Module.")
    return body


def input_shape(spec: AgentSpec, parts: Parts) -> tuple[int, ...]:
    """What an agent's body is shown of one game."""
    histories = Histories(spec.rules, 2)
    planes, *board = Observer(parts["obs"], histories).shape
    view = CONTROLS[spec.actions](histories).view_shape if board else ()
    return (planes + spec.reveal, *view)


def count_weights(spec: AgentSpec, parts: Parts) -> int:
    """The size of a built-in body, found without spending the memory. A user's counts as 0."""
    if is_own_choice(spec.network):
        return 0
    with torch.device("meta"):
        body = make_body(parts["network"], input_shape(spec, parts), spec.rules)
    return sum(weight.numel() for weight in body.parameters())


class BoardNetwork(nn.Module):
    """A body and its heads. It is given an observation's planes, and nothing else.

    A body returns [game, channel, y, x], and each cell's outputs come from its own features. One
    with `flat = True` returns [game, channel] for the whole board, and so fits one size only.
    So does one that is shown a vector, and one with a memory, which is played with `step`.

    `choices` has the number of options of each choice in an action. The occupancy head guesses at
    `guessed` cells, and with 0 there is none.
    """

    def __init__(
        self,
        part: Part,
        shape: tuple[int, ...],
        choices: tuple[int, ...],
        rules: Rules,
        guessed: int = 0,
    ) -> None:
        super().__init__()
        self.part, self.input_shape, self.choices = part, shape, choices
        self.body = make_body(part, shape, rules)
        self.has_memory, vector = has_memory(type(self.body)), len(shape) == 1
        self.flat = bool(getattr(self.body, "flat", False)) or self.has_memory or vector
        if len(choices) > 1 and not self.flat:
            raise BattleshipError("actions=xy needs a flat network, such as network=mlp.")
        try:
            with torch.no_grad():
                channels = self.eval().features(torch.zeros(2, *shape)).shape[1]
        except BattleshipError as error:
            if not vector or self.has_memory:
                raise
            raise BattleshipError(
                f"This obs is a vector, which network={part.name} cannot read. "
                "Use a memory such as network=gru, or network=mlp."
                + (f" {error}" if part.is_own else "")
            ) from error.__cause__
        self.action = Pointwise(channels, sum(choices) if self.flat else 1)
        self.occupancy = Pointwise(channels, guessed if self.flat else 1) if guessed else None
        self.value = nn.Sequential(nn.Linear(channels, 32), nn.ReLU(), nn.Linear(32, 1))
        nn.init.zeros_(self.action.weight)
        nn.init.zeros_(self.action.bias)
        self.eval()

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return next(self.parameters(), torch.empty(0)).device

    def _require_floats(self, features: object, dtype: torch.dtype) -> None:
        if not isinstance(features, Tensor) or features.dtype != dtype:
            found = getattr(features, "dtype", type(features).__name__)
            raise self.part.fault(f"returned {found}, not a tensor of float32.")

    def start(self, games: int) -> Tensor:
        """A memory's state before the first step of so many games."""
        with self.part.blamed():
            state = self.body.start(games)  # type: ignore[operator]
        if not isinstance(state, Tensor) or state.shape[:1] != (games,):
            raise self.part.fault(
                f"gave {_described(state)} from start({games}). It must give one tensor "
                "[game, ...]: stack the parts of a state, with the games first."
            )
        return state.to(self.device, copy=True, memory_format=torch.contiguous_format)

    def remember(self, planes: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """A memory's features for [step, game, ...] observations and its next state, checked."""
        with self.part.blamed():
            answer = self.body(planes.flatten(2), state)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise self.part.fault("has a method start, so it must return (features, state).")
        features, after = answer
        self._require_floats(features, planes.dtype)
        if features.shape[:-1] != planes.shape[:2]:
            raise self.part.fault(
                f"returned {_described(features)} for inputs of {tuple(planes.flatten(2).shape)}. "
                "It must return [step, game, channel]."
            )
        if not isinstance(after, Tensor) or (after.shape, after.dtype) != (
            state.shape,
            state.dtype,
        ):
            raise self.part.fault(
                f"returned {_described(after)} as its state, after {_described(state)}. "
                "A state keeps the shape and the type that start gave it."
            )
        return features, after

    def step(self, planes: Tensor, state: Tensor) -> tuple[Outputs, Tensor]:
        """One step of each game, for a network with a memory: its outputs and its next state."""
        features, state = self.remember(planes[None], state)
        return self.heads(features[0]), state

    def features(self, planes: Tensor) -> Tensor:
        """The body's answer, checked. A memory takes each observation for a game's first."""
        part = self.part
        if self.has_memory:
            return self.remember(planes[None], self.start(len(planes)))[0][0]
        with part.blamed():
            features = self.body(planes)
        self._require_floats(features, planes.dtype)
        wanted = (planes.shape[0], *(() if self.flat else planes.shape[2:]))
        if features.ndim < 2 or (features.shape[0], *features.shape[2:]) != wanted:
            form = "[game, channel]" if self.flat else "[game, channel, y, x]"
            raise part.fault(
                f"returned the shape {tuple(features.shape)} for planes of {tuple(planes.shape)}. "
                f"It must return {form}."
            )
        return features

    def forward(self, planes: Tensor) -> Outputs:
        if self.has_memory:
            raise BattleshipError(
                f"network={self.part.name} has a memory, so it needs a state with each "
                "observation. Use predict(observation, state), or a player's heatmap(history)."
            )
        return self.heads(self.features(planes))

    def heads(self, features: Tensor) -> Outputs:
        """The outputs for the body's features."""
        # [channel, game, cell] makes each head one matrix product.
        cells = (features[:, :, None] if self.flat else features.flatten(2)).transpose(0, 1)
        cells = cells.contiguous()
        scores = self.action(cells).transpose(0, 1).flatten(1)
        guess = (
            self.occupancy(cells).transpose(0, 1).flatten(1) if self.occupancy else scores[:, :0]
        )
        return Outputs(scores, self.value(cells.mean(2).T)[:, 0], guess, features)

    def mask_from(self, planes: Tensor) -> Tensor:
        """The mask [game, action] for a caller that has only the planes: here, no mask at all."""
        return planes.new_ones((planes.shape[0], sum(self.choices)), dtype=torch.bool)


class Network(BoardNetwork):
    """The network of one of our agents, which knows what it is shown and what its scores mean."""

    def __init__(self, spec: AgentSpec, parts: Parts) -> None:
        controls = CONTROLS[spec.actions](Histories(spec.rules, 1))
        shape, cells = input_shape(spec, parts), prod(controls.view_shape)
        super().__init__(parts["network"], shape, controls.choices, spec.rules, cells)
        self.spec, self.obs, self.view_shape = spec, parts["obs"], controls.view_shape
        self.training_maps: set[str] = set()  # fingerprints of the fixed maps that it learned on
        if spec.symmetry:
            self.require_board("symmetry")
        if spec.reveal:
            self.require_board("reveal")
            self.register_forward_pre_hook(_nothing_revealed)

    def require_board(self, key: str) -> None:
        """Refuse a setting that turns or adds to the picture of the board, if there is none."""
        if self.has_memory or len(self.input_shape) == 1:
            raise BattleshipError(
                f"{key}=true needs an observation with planes and a network with no memory, not "
                f"obs={self.obs.name} network={self.part.name}. Drop it."
            )

    def heads(self, features: Tensor) -> Outputs:
        scores, value, occupancy, _ = super().heads(features)
        head, gain = self.spec.head, self.spec.occupancy_gain
        if head == "dueling":
            scores = value[:, None] + scores - scores.mean(1, keepdim=True)
        elif head == "dueling-best":
            scores = value[:, None] + GAP_SCALE * (scores - scores.amax(1, keepdim=True))
        if gain and len(self.choices) == 1:
            guess = occupancy.detach()
            scores = scores + gain * (guess if head == "policy" else guess.sigmoid())
        return Outputs(scores, value, occupancy, features)

    def mask_from(self, planes: Tensor) -> Tensor:
        """The mask that the agent was trained with, read from the planes."""
        if not self.spec.mask:
            return super().mask_from(planes)
        unfired = getattr(self.obs.target, "unfired", None)
        if unfired is None:
            raise BattleshipError(f"Pass action_masks: obs={self.obs.name} does not give them.")
        return planes[:, 0].flatten(1) == unfired


def _described(value: object) -> str:
    if isinstance(value, Tensor):
        return f"{str(value.dtype).removeprefix('torch.')} of the shape {tuple(value.shape)}"
    return f"a {type(value).__name__}"


def _nothing_revealed(network: Any, inputs: tuple[Tensor]) -> Tensor:
    """Outside training, the plane that reveals ships is always blank."""
    (planes,) = inputs
    return functional.pad(planes, (0, 0, 0, 0, 0, network.input_shape[0] - planes.shape[1]))
