"""A network as a `Strategy`. It is given results, and never a map."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from battleship.agents.networks.attention_kernel import Ring
from battleship.agents.networks.memory import TransformerMemory
from battleship.agents.networks.network import MASKED, Network
from battleship.envs.controls import CONTROLS
from battleship.envs.events import Integers
from battleship.envs.observations import Observer, ObsLike
from battleship.game.benchmark_returns import allows_a_mask
from battleship.game.histories import Histories, check_name
from battleship.game.rules import Result, Rules, Shot
from battleship.game.strategy import StrategyError
from battleship.support.seeds import derive_seed

BATCH = 128  # games in one forward pass; more would fall out of the processor's cache
Q_SHARPNESS = 20.0  # turns Q values into logits
TIE = 1e-3  # logits this close count as equal; rounding moves them a hundred times less


# From each game's observation, state and mask to its [game, action] scores and its next state.
Scorer = Callable[[Tensor, Tensor, NDArray[np.bool_]], tuple[Tensor, Tensor]]


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Run torch on this many threads for a while."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def symmetric_scores(scorer: Callable[[Tensor], Tensor], planes: Tensor) -> Tensor:
    """The mean score over the board's 8 symmetries, or 4 if it is not square."""
    total = torch.zeros_like(planes[:, 0])
    turns = (False, True) if planes.shape[2] == planes.shape[3] else (False,)
    for turned in turns:
        for flips in ((), (-1,), (-2,), (-1, -2)):
            seen = (planes.mT if turned else planes).flip(flips)
            scores = scorer(seen).view_as(total).flip(flips)
            total += scores.mT if turned else scores
    return total.flatten(1) / (4 * len(turns))


def best_actions(logits: NDArray[np.float32], seeds: NDArray[np.uint64]) -> Integers:
    """Each game's best action. Among near-ties, the first in an order that its seed fixes.

    Equal cells differ by rounding, which depends on the processor and on library versions. The
    order is a hash of whole numbers (SplitMix64's), which doesn't.
    """
    ranks = seeds[:, None] + np.arange(logits.shape[1], dtype=np.uint64) * 0x9E3779B97F4A7C15
    ranks = (ranks ^ ranks >> 30) * 0xBF58476D1CE4E5B9
    ranks = (ranks ^ ranks >> 27) * 0x94D049BB133111EB
    tied = logits >= logits.max(axis=1, keepdims=True) - TIE
    return np.where(tied, ranks | 1, 0).argmax(axis=1)


@dataclass(eq=False, repr=False)
class TorchPlayer:
    """Plays the action that `scorer` scores best.

    An agent with neither a mask nor a memory samples from its policy instead, as it did in
    training: a repeat changes nothing that it sees, so its best action would be repeated for ever.
    """

    scorer: Scorer
    rules: Rules
    seed: int
    obs: ObsLike
    actions: str = "cell"
    mask: bool = True
    q_values: bool = False  # the scores are Q values, and not logits
    start: Callable[[int], Tensor] | None = None  # a memory's state for so many new games
    strict: bool = (
        False  # the scores may be of any scale, so it never samples and sees no near-ties
    )

    def __post_init__(self) -> None:
        self._played = 0
        self.start_games([derive_seed(self.seed)])

    def start_games(self, seeds: Sequence[int]) -> None:
        """Begin one game for each seed."""
        self._watch(Histories(self.rules, len(seeds)))
        self._cells = np.full(len(seeds), -1, dtype=np.int64)
        self._seeds = np.array([seed % 2**64 for seed in map(int, seeds)], dtype=np.uint64)
        samples = not (self.mask or self.start or self.strict)
        self._dice = [np.random.default_rng(seed) for seed in seeds if samples]

    def _watch(self, histories: Histories) -> None:
        self._histories, self._observer = histories, Observer(self.obs, histories)
        self._controls = CONTROLS[self.actions](histories)
        with torch.inference_mode():
            games = len(histories)
            self._state = self.start(games) if self.start else torch.empty(games, 0)

    def _logits(self, games: Integers) -> NDArray[np.float32]:
        """[game, action], masked if the agent was trained with a mask.

        Ask once a turn, as it moves these games' memories on.
        """
        planes = torch.from_numpy(self._controls.view(self._observer.observe())[games])
        masks = self._controls.masks()[games] | (not self.mask)
        # One thread, so that rounding, and so play, is the same on any number of cores.
        with torch.inference_mode(), torch_threads(1):
            batches = [slice(first, first + BATCH) for first in range(0, len(games), BATCH)]
            parts = [self._step(games[batch], planes[batch], masks[batch]) for batch in batches]
            scores = torch.cat(parts).cpu().numpy()
        if not np.isfinite(scores).all():
            raise StrategyError("gave scores that are not numbers")
        scores *= Q_SHARPNESS if self.q_values else 1.0
        scores[~masks] = -np.inf if self.strict else MASKED
        return scores

    def _step(self, games: Integers, planes: Tensor, masks: NDArray[np.bool_]) -> Tensor:
        """These games' scores. Their states move on."""
        rows = torch.tensor(games)
        scores, self._state[rows] = self.scorer(planes, self._state[rows], masks)
        return scores

    def _split(self, logits: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        """The logits of each independent choice: x and y, or the one action."""
        return np.split(logits, self._controls.choices[:-1], axis=1)

    def next_moves(
        self, games: Integers, results: Integers, sunk: Integers, ship: Integers | None = None
    ) -> Integers:
        """One (x, y) row for each of `games`."""
        names = sunk if ship is None else ship
        told = (results != Result.NONE) & (self._cells[games] >= 0)
        self._histories.add_many(games[told], self._cells[games[told]], results[told], names[told])
        logits, seeds = self._logits(games), self._seeds[games]
        if self._dice:
            logits += np.stack([self._dice[game].gumbel(size=logits.shape[1]) for game in games])
        if self.strict:
            chosen = logits.argmax(axis=1)[:, None]
        else:
            chosen = np.stack([best_actions(part, seeds) for part in self._split(logits)], axis=1)
        actions = np.zeros((len(self._cells), chosen.shape[1]), dtype=np.int64)
        actions[games] = chosen
        cells = self._controls.cells(actions if chosen.shape[1] > 1 else actions[:, 0])[games]
        self._cells[games] = cells
        return np.stack([cells % self.rules.width, cells // self.rules.width], axis=1)

    def next_move(
        self, result: Result, sunk: int | None = None, ship: int | None = None
    ) -> tuple[int, int]:
        """The last result in, the next shot out."""
        if result == Result.NONE:
            self._played += 1
            self.start_games([derive_seed(self.seed, self._played)])
        named = sunk if ship is None else ship
        check_name(self.rules, named)
        name = -1 if named is None else named
        x, y = self.next_moves(np.array([0]), np.array([int(result)]), np.array([name]))[0]
        return int(x), int(y)

    def heatmap(self, history: Sequence[Shot]) -> NDArray[np.float64]:
        """The policy's chance of firing at each [x, y]. For DQN, a softmax of its Q values."""
        histories, game = Histories.of(history, self.rules), np.array([0])
        twin = copy(self)  # so that the games in progress stay as they are
        twin._watch(histories)
        if self.start:  # a memory lives through the game again, repeats included
            histories.clear(game)
            for x, y, result, sunk in (Shot(*shot) for shot in history):
                twin._logits(game)
                histories.add(0, self.rules.cell(x, y), result, sunk)
        parts = twin._split(twin._logits(game))
        chances = torch.cat([torch.from_numpy(part).softmax(1) for part in parts], dim=1).numpy()
        board = twin._controls.spread(chances).reshape(self.rules.height, self.rules.width)
        return board.T.astype(np.float64)


class NetworkPlayer(TorchPlayer):
    """One of the kit's own networks."""

    def __init__(
        self, network: Network, rules: Rules, seed: int = 0, symmetry: bool | None = None
    ) -> None:
        spec, self.network = network.spec, network
        self.symmetry = spec.symmetry if symmetry is None else symmetry
        if self.symmetry:
            network.require_board("symmetry")
        values, start = spec.head != "policy", network.start if network.has_memory else None
        # A mask tells nothing new to an agent that is shown the board.
        mask = spec.mask and (allows_a_mask(rules) or len(network.input_shape) > 1)
        super().__init__(self._scores, rules, seed, network.obs, spec.actions, mask, values, start)

    def _step(self, games: Integers, planes: Tensor, masks: NDArray[np.bool_]) -> Tensor:
        body = self.network.body
        if type(body) is TransformerMemory and self._state.is_cpu:
            ring = Ring(self._state.numpy(), games, self._histories.turns[games])
            return self.network.heads(body.step_in_place(planes.flatten(1), ring)).scores
        return super()._step(games, planes, masks)

    def _scores(self, planes: Tensor, state: Tensor, _: object) -> tuple[Tensor, Tensor]:
        network, planes = self.network, planes.to(self.network.device)
        if network.has_memory:
            outputs, state = network.step(planes, state)
            return outputs.scores, state
        if self.symmetry and len(network.choices) == 1:
            return symmetric_scores(lambda seen: network(seen).scores, planes), state
        return network(planes).scores, state
