"""Gradient steps, on one schedule for every algorithm."""

import math
from collections import defaultdict
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from battleship.agents.algorithms.soap import Soap
from battleship.agents.networks.network import Network

if TYPE_CHECKING:
    from battleship.agents.algorithms.base import Settings

WARM_UP = 0.02  # the share of a schedule over which the learning rate rises

Losses = dict[str, tuple[float, Tensor]]  # a weight and a loss, by name


class Diverged(ArithmeticError):
    """An output, a weight or a gradient is no longer a number."""


def require_finite(*tensors: Tensor) -> None:
    """Raise `Diverged` on any NaN or infinity."""
    if not all(tensor.isfinite().all() for tensor in tensors):
        raise Diverged


class Optimiser:
    """SOAP or Adam, with a rate that rises from `start`, then falls in a line to 0 at `steps`.

    Their `w` forms also decay the weights. Without that, a span head can saturate early in a run,
    where it gets no more gradient, and the run ends up to a turn worse.

    It outlives the SB3 models, of which a run has one for each stage and set of rules.
    """

    def __init__(self, network: Network, config: "Settings", steps: int = 1) -> None:
        self.network, self.config, self.steps, self.start = network, config, steps, 0
        self.method: torch.optim.Optimizer = Soap(network.parameters(), config.max_precond_dim)
        if config.optimiser.startswith("adam"):
            self.method = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99))
        self._logged: dict[str, list[float]] = defaultdict(list)

    def share_of_rate(self, done: int) -> float:
        """The share of the peak rate after `done` steps. A last rollout may overshoot."""
        progress = (done - self.start) / (self.steps - self.start)
        return max(min(progress / WARM_UP, 1 - progress), 0.0)

    def step(self, losses: Losses, rate: float, max_norm: float) -> None:
        """Descend the weighted sum of the losses."""
        total = torch.stack([weight * loss for weight, loss in losses.values() if weight]).sum()
        self.method.zero_grad()
        total.backward()
        require_finite(torch.nn.utils.clip_grad_norm_(self.network.parameters(), max_norm))
        self.method.param_groups[0]["lr"] = rate
        self.method.step()
        if self.config.optimiser.endswith("w"):
            decay = self.config.weight_decay * rate
            with torch.no_grad():
                for weight in self.network.parameters():
                    if weight.grad is not None:
                        weight.mul_(1 - decay)
        for name, (_, loss) in losses.items():
            self.note(f"loss/{name}", loss.item())

    def note(self, tag: str, value: float) -> None:
        """Keep a number for the log, unless it is undefined."""
        if not math.isnan(value):
            self._logged[tag].append(value)

    def take_notes(self) -> dict[str, float]:
        """Each tag's mean since the last call."""
        means = {name: sum(values) / len(values) for name, values in self._logged.items()}
        self._logged.clear()
        return means
