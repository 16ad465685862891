"""battleship train network=examples/my_net.py:MyNet network.width=24"""

from torch import Tensor, nn


class MyNet(nn.Module):
    """Looks along the row and the column of each cell. The kit adds the heads."""

    def __init__(self, planes: int, width: int = 16) -> None:
        super().__init__()
        self.rows = nn.Conv2d(planes, width, (1, 7), padding="same")
        self.columns = nn.Conv2d(planes, width, (7, 1), padding="same")
        self.mix = nn.Conv2d(width, width, 3, padding="same")

    def forward(self, x: Tensor) -> Tensor:
        """From [game, plane, y, x] to [game, channel, y, x]."""
        lines = self.rows(x).relu() + self.columns(x).relu()
        return lines + self.mix(lines).relu()
