"""POMCP (Silver and Veness, 2010): tree search, with each simulation on a map from the belief.

python evaluate.py players=examples/pomcp.py:POMCP games=10
"""

import math
import random

from battleship import Board, Result, Rules, Shot
from battleship.belief import posterior

Cell = tuple[int, int]

DEPTH, DISCOUNT = 4, 0.6  # a hit pays 1, and counts for less the later it comes
EXPLORATION = 1.0
SIDES = (1, 0), (-1, 0), (0, 1), (0, -1)
WIDTH = 4  # of the likeliest cells that the tree tries after each history


class Node:
    """A history in the tree: how often each shot was tried there, and what it earned in all."""

    def __init__(self, cells: list[Cell]) -> None:
        self.visits, self.returns = dict.fromkeys(cells, 0), dict.fromkeys(cells, 0.0)
        self.children: dict[Shot, Node] = {}

    def select(self) -> Cell:
        """UCB1: each shot once, and then the best mean plus a bonus for the little tried."""
        spread = EXPLORATION * math.sqrt(math.log(sum(self.visits.values()) + 1))
        bounds = {
            cell: self.returns[cell] / visits + spread / math.sqrt(visits) if visits else math.inf
            for cell, visits in self.visits.items()
        }
        return max(bounds, key=bounds.__getitem__)


class POMCP:
    """Plans each shot afresh. It never sees the true map, only maps that fit its own shots."""

    def __init__(self, rules: Rules, seed: int = 0, simulations: int = 500) -> None:
        self.rules, self.simulations, self.rng = rules, simulations, random.Random(seed)
        self.history: list[Shot] = []
        self.last: Cell = (0, 0)
        self.ranked: list[Cell] = []  # the cells that may still hold a ship, the likeliest first

    def next_move(self, result: Result, sunk: int | None = None, ship: int | None = None) -> Cell:
        named = sunk if ship is None else ship
        self.history = [*self.history, Shot(*self.last, result, named)] if result else []
        belief = posterior(self.history, self.rules, placer="uniform")  # the quickest prior
        fired = {shot[:2] for shot in self.history}
        cells = zip(*(axis.tolist() for axis in belief.probability.nonzero()), strict=True)
        self.ranked = sorted(set(cells) - fired, key=lambda cell: -belief.probability[cell])
        root = Node(self.ranked[:WIDTH])
        for board in belief.sample(self.simulations, seed=self.rng.getrandbits(32)):
            for shot in self.history:
                board.fire(shot.x, shot.y)
            self.simulate(board, root)
        self.last = max(root.visits, key=root.visits.__getitem__)
        return self.last

    def preferred(self, board: Board) -> list[Cell]:
        """The paper's preferred actions. Ours lie beside a simulated hit, or were likely before."""
        shots = board.history[len(self.history) :]
        fired = {shot[:2] for shot in shots}
        hits = [shot for shot in shots if shot.result == Result.HIT]
        near = {(x + u, y + v) for x, y, _, _ in hits for u, v in SIDES}
        cells = sorted(self.ranked, key=near.__contains__, reverse=True)
        return [cell for cell in cells[: WIDTH + len(fired)] if cell not in fired][:WIDTH]

    def simulate(self, board: Board, node: Node | None, depth: int = 0) -> float:
        """Play on from a node, or from beyond the tree as a rollout, and return what that earns."""
        if depth == DEPTH:
            return 0.0
        if board.won:  # to finish early is as good as to go on hitting
            return 1 + DISCOUNT * self.simulate(board, None, depth + 1)
        cell = node.select() if node else self.preferred(board)[0]
        reward = board.fire(*cell) != Result.MISS
        child = node.children.get(board.history[-1]) if node else None
        if node and not child:  # each simulation adds one node
            node.children[board.history[-1]] = Node(self.preferred(board))
        earned = reward + DISCOUNT * self.simulate(board, child, depth + 1)
        if node:
            node.visits[cell] += 1
            node.returns[cell] += earned
        return earned
