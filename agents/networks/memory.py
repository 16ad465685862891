"""The networks with a memory: `gru`, `lstm`, `transformer` and `sum`.

They differ in `start` and `recall` alone, so that comparing them compares the memories.
"""

from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from battleship.agents.networks.attention_kernel import Ring, attend
from battleship.agents.networks.layers import Channels, Layers, count_up
from battleship.game.rules import Rules

GateBias = Annotated[float, Field(ge=0, le=20)]
HEAD_WIDTH = 32  # of the transformer's attention
SOFT = 0.1 / HEAD_WIDTH  # scales its logits: attention that sharpens early loses most of the shots


class Memory(nn.Module):
    """Embeds each observation, passes it through the memory, and reads that with dense layers."""

    def __init__(self, inputs: int, width: Channels = 192, layers: Layers = 1) -> None:
        super().__init__()
        self.width = width
        # The embedding is a product of two factors, which can tell "a hit at this cell" from a hit
        # and this cell. At first an input feeds one factor alone, so only such pairs show.
        self.embed = nn.ModuleList(nn.Linear(inputs, width, bias=False) for _ in range(2))
        signs, first = torch.randn(width, inputs).sign(), torch.rand(width, inputs) < 0.5
        for factor, fed in zip(self.embed, (first, ~first), strict=True):
            factor.weight = nn.Parameter(signs * fed)
        self.dense = nn.Sequential()
        for _ in range(layers):
            self.dense.extend([nn.Linear(width, width), nn.ReLU()])

    def recall(self, seen: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """What the memory holds after each of `seen` [step, game, width], and the last state."""
        raise NotImplementedError

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        held, state = self.recall(self._embedded(x), state)
        return self._features(held), state

    def _embedded(self, x: Tensor) -> Tensor:
        return functional.layer_norm(self.embed[0](x) * self.embed[1](x), [self.width])

    def _features(self, held: Tensor) -> Tensor:
        held = functional.layer_norm(held, [self.width])
        # The heads also read the memory itself: not to repeat a shot is a linear rule.
        features: Tensor = held + self.dense(held)
        return features


class SumMemory(Memory):
    """`sum`: the running sum of the embeddings. It forgets nothing but their order."""

    def start(self, games: int) -> Tensor:
        return torch.zeros(games, self.width)

    def recall(self, seen: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        sums = state + seen.cumsum(0)
        return sums, sums[-1]


class GRUMemory(Memory):
    """`gru`. The update gates' biases begin at `gate_bias`.

    So a unit first keeps what it holds for about exp(gate_bias) steps. All begin alike, because
    quick units would hold large values, and drown out the slow ones.
    """

    def __init__(
        self, inputs: int, width: Channels = 192, layers: Layers = 1, gate_bias: GateBias = 5.5
    ) -> None:
        super().__init__(inputs, width, layers)
        self.gru = nn.GRU(width, width)
        _, update, _ = self.gru.get_parameter("bias_hh_l0").detach().chunk(3)
        update += gate_bias

    def start(self, games: int) -> Tensor:
        return torch.zeros(games, self.width)

    def recall(self, seen: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        held, last = self.gru(seen, state[None])
        return held, last[0]


class LSTMMemory(Memory):
    """`lstm`. The forget gates' biases begin as the GRU's, and the input gates' opposite them."""

    def __init__(
        self, inputs: int, width: Channels = 192, layers: Layers = 1, gate_bias: GateBias = 5.5
    ) -> None:
        super().__init__(inputs, width, layers)
        self.lstm = nn.LSTM(width, width)
        write, forget, _, _ = self.lstm.get_parameter("bias_hh_l0").detach().chunk(4)
        forget += gate_bias
        write -= gate_bias

    def start(self, games: int) -> Tensor:
        return torch.zeros(games, 2, self.width)

    def recall(self, seen: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        held, last = self.lstm(seen, state.transpose(0, 1).contiguous().split(1))
        return held, torch.cat(last).transpose(0, 1)


class TransformerMemory(Memory):
    """`transformer`: causal attention over the last `context` steps; 0 is a step for each cell.

    The state holds those steps' keys and values. Before the game's first step they are zeros,
    which take their share of the attention, and so let a head count.
    """

    def __init__(
        self,
        inputs: int,
        rules: Rules,
        width: Annotated[int, Field(ge=1, le=4096, multiple_of=HEAD_WIDTH)] = 192,
        layers: Layers = 1,
        context: Annotated[int, Field(ge=0, le=4096)] = 0,
    ) -> None:
        super().__init__(inputs, width, layers)
        self.heads, self.context = width // HEAD_WIDTH, context or rules.cells
        self.project = nn.Linear(width, 3 * width)
        # Each head's preference for recent steps: the log of a logit's fall with each step of age.
        self.recency = nn.Parameter(torch.linspace(-5, -8, self.heads))

    def start(self, games: int) -> Tensor:
        return torch.zeros(games, 2 * self.heads, self.context, HEAD_WIDTH)

    def recall(self, seen: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        steps, heads = len(seen), self.heads
        new = self.project(seen).unflatten(2, (-1, HEAD_WIDTH)).permute(1, 2, 0, 3)
        known = torch.cat([state, new[:, heads:]], 2)  # [game, key or value head, step, channel]
        times = count_up(self.context + steps, seen)
        age = times[-steps:, None] - times
        bias = -self.recency.exp()[:, None, None] * age
        bias = bias.masked_fill((age < 0) | (age > self.context), -torch.inf)
        read = functional.scaled_dot_product_attention(
            new[:, :heads], known[:, :heads], known[:, heads:], bias[None], scale=SOFT
        )
        # The factor turns a mean into a sum, so that an earlier step weighs as much as this one.
        return seen + self.context * read.permute(2, 0, 1, 3).flatten(2), known[:, :, steps:]

    def step_in_place(self, x: Tensor, ring: Ring) -> Tensor:
        """The features of one step of [game, input], on the CPU and with no gradient."""
        seen = self._embedded(x)
        new = self.project(seen).unflatten(1, (-1, HEAD_WIDTH))
        read = seen.new_empty(len(seen), self.heads, HEAD_WIDTH)
        attend(ring, new.numpy(), self.recency.exp().numpy(), np.float32(SOFT), read.numpy())
        return self._features(seen + self.context * read.flatten(1))
