"""Clone `champion` from its recorded games, and score the clone: python examples/clone.py"""

from argparse import ArgumentParser

import torch
from torch import Tensor, nn

import battleship
from battleship import Result, Shot
from battleship.envs import observe


class Block(nn.Module):
    """Looks along the row and the column of each cell."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.rows = nn.Conv2d(width, width, (1, 5), padding="same")
        self.columns = nn.Conv2d(width, width, (5, 1), padding="same")

    def forward(self, x: Tensor) -> Tensor:
        return x + self.rows(x).relu() + self.columns(x).relu()


def fit(data: dict, epochs: int, width: int = 16) -> nn.Module:
    """Behaviour cloning: raise the chance of the recorded action, among the unfired cells."""
    seen, actions, masks = (torch.from_numpy(data[k]) for k in ("observations", "actions", "masks"))
    body = [nn.Conv2d(seen.shape[1], width, 3, padding="same"), nn.ReLU()]
    body += [Block(width) for _ in range(3)]
    network = nn.Sequential(*body, nn.Conv2d(width, 1, 1), nn.Flatten())
    batches = [rows for _ in range(epochs) for rows in torch.randperm(len(seen)).split(128)]
    optimiser = torch.optim.Adam(network.parameters(), 0.005)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, len(batches))
    for rows in batches:
        logits = network(seen[rows]).masked_fill(~masks[rows], -1e8)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, actions[rows]).backward()
        optimiser.step()
        schedule.step()
    return network


class Clone:
    """A player that fires at the unfired cell that the network likes best."""

    def __init__(self, network: nn.Module) -> None:
        self.network = network

    @torch.no_grad()
    def next_move(self, result: Result) -> tuple[int, int]:
        if result == Result.NONE:
            self.history: list[Shot] = []
        else:
            self.history.append(Shot(*self.last, result))
        seen = torch.from_numpy(observe(self.history, obs="deduced"))
        unfired = seen[0].flatten() == 1
        y, x = divmod(int(self.network(seen[None])[0].masked_fill(~unfired, -1e8).argmax()), 10)
        self.last: tuple[int, int] = (x, y)
        return self.last


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--player", default="champion", help="whom to clone")
    parser.add_argument("--games", type=int, default=400, help="to learn from")
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--test-games", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0, help="of the data and the training")
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    data = battleship.record(options.player, options.games, obs="deduced", seed=options.seed)
    players = {"clone": Clone(fit(data, options.epochs)), "density": "density"}
    print(battleship.evaluate(players, games=options.test_games, reference="density", adjust=True))


if __name__ == "__main__":
    main()
