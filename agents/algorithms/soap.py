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
SMALL = 1024  # for so few weights, a call of torch takes longer than its work, so NumPy does it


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
                    grad = parameter.grad.to_dense()
                    direction = _direction(grad, self.state[parameter], self.largest)
                    parameter.sub_(torch.as_tensor(direction), alpha=group["lr"])


def _direction(grad: Tensor, state: dict[str, Tensor], largest: int) -> Any:
    """Adam's direction in the rotated basis. The arithmetic suits both torch and NumPy."""
    small = grad.is_cpu and grad.dtype == torch.float32 and grad.numel() <= SMALL

    def array(tensor: Tensor) -> Any:
        return tensor.numpy() if small else tensor

    gradient = array(grad).reshape(len(grad) if grad.ndim else 1, -1)
    if not state:
        state |= {name: grad.new_zeros(gradient.shape) for name in ("mean", "square")}
        state["step"] = torch.tensor(0)
    step = int(state["step"].add_(1))
    bases = [None, None]
    for side, rows in enumerate((gradient, gradient.T)):
        if gradient.shape[1] > 1 and 1 < len(rows) <= largest:
            if f"spread{side}" not in state:
                state[f"spread{side}"] = state["mean"].new_zeros(len(rows), len(rows))
            spread = state[f"spread{side}"]
            _average(array(spread), rows @ rows.T, SECOND_MOMENT)
            if step % REFRESH == 1:
                # On the CPU, because Apple's mps has no float64.
                basis = torch.linalg.eigh(spread.cpu().double())[1].float()
                state[f"basis{side}"] = basis.to(spread.device).contiguous()
        if f"basis{side}" in state:
            bases[side] = array(state[f"basis{side}"])
    mean = _average(array(state["mean"]), gradient, MOMENTUM)
    square = _average(array(state["square"]), _rotated(gradient, *bases) ** 2, SECOND_MOMENT)
    unbias = (1 - SECOND_MOMENT**step) ** 0.5 / (1 - MOMENTUM**step)
    direction = _rotated(mean, *bases) * unbias / (square**0.5 + 1e-8)
    back = [None if basis is None else basis.T for basis in bases]
    return _rotated(direction, *back).reshape(grad.shape)


def _average(mean: Any, new: Any, keep: float) -> Any:
    """Move a running mean towards `new`, in place."""
    mean += (1 - keep) * (new - mean)
    return mean


def _rotated(matrix: Any, left: Any, right: Any) -> Any:
    """leftᵀ @ matrix @ right, where None leaves a side as it is."""
    matrix = matrix if left is None else left.T @ matrix
    return matrix if right is None else matrix @ right
