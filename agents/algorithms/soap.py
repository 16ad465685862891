"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of each weight matrix's gradients.

Our networks are small and badly conditioned, so the rotation costs little beside a forward pass
and saves most of the samples that plain Adam needs.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM, SECOND_MOMENT = 0.9, 0.99
REFRESH = 10  # updates between eigendecompositions


class Soap(torch.optim.Optimizer):
    """A side longer than `largest` is left unrotated. All state is tensors, for an exact resume."""

    def __init__(self, parameters: Iterable[nn.Parameter], largest: int = 160) -> None:
        super().__init__(parameters, {"lr": 0.0})
        self.largest = largest

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    gradient = torch.atleast_1d(parameter.grad.to_dense())
                    gradient = gradient.reshape(len(gradient), -1)
                    direction = _direction(gradient, self.state[parameter], self.largest)
                    parameter.sub_(direction.reshape(parameter.shape), alpha=group["lr"])


def _direction(gradient: Tensor, state: dict[str, Tensor], largest: int) -> Tensor:
    if not state:
        state |= {name: torch.zeros_like(gradient) for name in ("mean", "square")}
        state["step"] = torch.tensor(0)
    step = int(state["step"].add_(1))
    for side, rows in enumerate((gradient, gradient.T)):
        if gradient.shape[1] > 1 and 1 < len(rows) <= largest:
            spread = state.setdefault(f"spread{side}", rows.new_zeros(len(rows), len(rows)))
            spread.addmm_(rows, rows.T, beta=SECOND_MOMENT, alpha=1 - SECOND_MOMENT)
            if step % REFRESH == 1:
                # On the CPU, because Apple's mps has no float64.
                basis = torch.linalg.eigh(spread.cpu().double())[1].float()
                state[f"basis{side}"] = basis.to(spread.device).contiguous()
    left, right = state.get("basis0"), state.get("basis1")
    both = torch.stack([gradient, state["mean"].lerp_(gradient, 1 - MOMENTUM)])
    both = both if left is None else left.T @ both
    rotated, mean = both if right is None else both @ right
    square = state["square"].lerp_(rotated.square(), 1 - SECOND_MOMENT)
    unbias = (1 - SECOND_MOMENT**step) ** 0.5 / (1 - MOMENTUM**step)
    direction = mean * unbias / (square.sqrt() + 1e-8)
    direction = direction if left is None else left @ direction
    return direction if right is None else direction @ right.T
