"""Plain-Python twins of the kernels. They know the rules only through `Board`."""

import random
from functools import cache
from itertools import product

import pytest

from battleship import BattleshipError, Board, Rules, Ship

SMALL = [
    Rules(4, 4, (3, 2)),
    Rules(4, 3, (2, 2, 1)),
    Rules(3, 4, (2, 3, 2), sinks="named"),
    Rules(4, 3, (3, 2, 1), sinks="silent"),
    Rules(5, 3, (3, 1, 1), touching=False),
    Rules(4, 4, (2, 2), touching=False, sinks="named"),
    Rules(3, 4, (2, 3, 2), sinks="hits"),
    Rules(6, 1, (2, 1, 1, 1)),
    Rules(3, 3, (3, 2, 2, 1)),
]


class BruteForce:
    @staticmethod
    @cache
    def maps(rules):
        def spots(length):
            return [
                Ship(x, y, length, lying)
                for x, y in product(range(rules.width), range(rules.height))
                for lying in ([True, False] if length > 1 else [True])
                if (x + length <= rules.width if lying else y + length <= rules.height)
            ]

        boards = []
        for ships in product(*map(spots, rules.fleet)):
            try:
                boards.append(Board(ships, rules))
            except BattleshipError:
                continue
        return boards

    def fitting(self, rules, history):
        """The maps that answer as the history says, with its shots fired."""
        boards = [board.fresh() for board in self.maps(rules)]
        for shot in history:
            for board in boards:
                board.fire(shot.x, shot.y)
            boards = [board for board in boards if board.history[-1] == shot]
        return boards

    def history(self, rules, seed, most=100):
        """Random shots, with a few repeats, at a random map."""
        rng = random.Random(seed)
        board = rng.choice(self.maps(rules)).fresh()
        cells = list(product(range(rules.width), range(rules.height)))
        shots = rng.sample(cells, rng.randint(0, min(most, len(cells))))
        for index, shot in enumerate(shots):
            board.fire(*shot)
            if rng.random() < 0.1:
                board.fire(*rng.choice(shots[: index + 1]))
        return board.history


@pytest.fixture
def brute():
    return BruteForce()


@pytest.fixture(params=SMALL, ids=lambda r: f"{r.width}x{r.height}-{r.sinks}-{len(r.fleet)}")
def small(request):
    return request.param
