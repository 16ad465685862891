"""A network as a `Strategy`. It is given results, and never a map."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from battleship.agents.checkpoint import load_checkpoint
from battleship.agents.network import MASKED, Network
from battleship.envs.controls import CONTROLS, Integers
from battleship.envs.observations import observer_class
from battleship.game.histories import Histories
from battleship.game.rules import CONTEST, Result, Rules, Shot
from battleship.support.seeds import derive_seed

__all__ = ["load_player"]

BATCH = 128  # games in one forward pass; more would fall out of the processor's cache
Q_SHARPNESS = 20.0  # turns Q values into the shares of a heatmap


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Run torch on this many threads for a while."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def symmetric_scores(network: Network, planes: Tensor) -> Tensor:
    """The mean score over the board's 8 symmetries, or 4 if it is not square."""
    total = torch.zeros_like(planes[:, 0])
    turns = (False, True) if planes.shape[2] == planes.shape[3] else (False,)
    for turned in turns:
        for flips in ((), (-1,), (-2,), (-1, -2)):
            seen = (planes.mT if turned else planes).flip(flips)
            scores = network(seen).scores.view_as(total).flip(flips)
            total += scores.mT if turned else scores
    return total.flatten(1) / (4 * len(turns))


class Outlook:
    """What an agent knows about some games, and what it makes of that."""

    def __init__(self, network: Network, histories: Histories, symmetry: bool) -> None:
        self.network, self.histories = network, histories
        self.observer = observer_class(network.blueprint.obs)(histories)
        self.controls = CONTROLS[network.blueprint.actions](histories)
        self.symmetry = symmetry and network.blueprint.actions != "xy"

    def scores(self, games: Integers) -> NDArray[np.float32]:
        """[game, action] scores, masked if the agent was trained with a mask."""
        network = self.network
        planes = torch.from_numpy(self.controls.view(self.observer.observe())[games])
        # One thread, so that rounding, and so play, is the same on any number of cores.
        with torch.inference_mode(), torch_threads(1):
            parts = [
                symmetric_scores(network, part) if self.symmetry else network(part).scores
                for part in planes.to(network.device).split(BATCH)
            ]
        scores = torch.cat(parts).cpu().numpy()
        if network.blueprint.mask:
            scores[~self.controls.masks()[games]] = MASKED
        return scores

    def parts(self, scores: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        """The scores of each independent choice: x and y, or the one action."""
        split = [self.histories.rules.width] if self.network.blueprint.actions == "xy" else []
        return np.split(scores, split, axis=1)


class NetworkPlayer:
    """Plays its best-scored action.

    An agent trained without a mask samples from its policy instead, as it did in training: a
    repeat changes nothing that it sees, so its best action would be repeated for ever.
    """

    def __init__(
        self, network: Network, rules: Rules, seed: int = 0, symmetry: bool | None = None
    ) -> None:
        self.network, self.rules, self.seed = network, rules, seed
        self.symmetry = network.blueprint.symmetry if symmetry is None else symmetry
        self._played = 0
        self.start_games([derive_seed(seed)])

    def start_games(self, seeds: Sequence[int]) -> None:
        """Begin one game for each seed."""
        self._games = Outlook(self.network, Histories(self.rules, len(seeds)), self.symmetry)
        self._cells = np.full(len(seeds), -1, dtype=np.int64)
        sampling = not self.network.blueprint.mask
        self._dice = [np.random.default_rng(seed) for seed in seeds if sampling]

    def next_moves(self, games: Integers, results: Integers, sunk: Integers) -> Integers:
        """One (x, y) row for each of `games`."""
        known = self._games
        told = (results != Result.NONE) & (self._cells[games] >= 0)
        known.histories.add_many(games[told], self._cells[games[told]], results[told], sunk[told])
        scores = known.scores(games)
        if self._dice:
            scores += np.stack([self._dice[game].gumbel(size=scores.shape[1]) for game in games])
        chosen = np.stack([part.argmax(axis=1) for part in known.parts(scores)], axis=1)
        actions = np.zeros((len(self._cells), chosen.shape[1]), dtype=np.int64)
        actions[games] = chosen
        cells = known.controls.cells(actions if chosen.shape[1] > 1 else actions[:, 0])[games]
        self._cells[games] = cells
        return np.stack([cells % self.rules.width, cells // self.rules.width], axis=1)

    def next_move(self, result: Result, sunk: int | None = None) -> tuple[int, int]:
        """The last result in, the next shot out."""
        if result == Result.NONE:
            self._played += 1
            self.start_games([derive_seed(self.seed, self._played)])
        name = -1 if sunk is None else sunk
        x, y = self.next_moves(np.array([0]), np.array([int(result)]), np.array([name]))[0]
        return int(x), int(y)

    def heatmap(self, history: Sequence[Shot]) -> NDArray[np.float64]:
        """The policy's chance of firing at each [x, y]. For DQN, a softmax of its Q values."""
        known = Outlook(self.network, Histories.of(history, self.rules), self.symmetry)
        sharpness = 1.0 if self.network.blueprint.head == "policy" else Q_SHARPNESS
        parts = known.parts(known.scores(np.array([0])) * sharpness)
        chances = torch.cat([torch.from_numpy(part).softmax(1) for part in parts], dim=1).numpy()
        board = known.controls.spread(chances).reshape(self.rules.height, self.rules.width)
        return board.T.astype(np.float64)


def load_player(
    name: str | os.PathLike[str],
    rules: Rules = CONTEST,
    seed: int = 0,
    symmetry: bool | None = None,
) -> NetworkPlayer:
    """The player in a checkpoint. `symmetry=None` keeps the checkpoint's own setting."""
    checkpoint = load_checkpoint(name)
    checkpoint.require(rules)
    return NetworkPlayer(checkpoint.network, rules, seed, symmetry)
