"""CPU time of the exact posterior and of the fast estimate, and how far apart they are.

python benchmarks/posterior_speed.py
"""

import time
from collections.abc import Sequence

import numpy as np

from battleship import Rules, make_player
from battleship.belief import Belief, posterior
from battleship.belief.inference import BUDGET
from battleship.game.dealing import generate_maps
from battleship.game.rules import Shot
from battleship.game.strategy import ask
from battleship.support import console

GAMES, TURNS = 10, (0, 3, 10, 20, 30)


def timed(history: Sequence[Shot], budget: int) -> tuple[Belief, float]:
    start = time.process_time()
    return posterior(history, budget=budget), 1000 * (time.process_time() - start)


def main() -> None:
    player, boards = make_player("posterior"), generate_maps(GAMES, 0, Rules(), "benchmark")
    for board in boards:
        while not board.won:
            board.fire(*ask(player, board.history[-1] if board.history else None))
    for budget in (0, BUDGET):
        timed([], budget)  # compiles the kernels
    rows = []
    for turn in TURNS:
        figures = []
        for board in boards:
            (exact, slow), (rough, fast) = (timed(board.history[:turn], b) for b in (BUDGET, 0))
            figures.append((slow, fast, np.abs(exact.probability - rough.probability).max()))
        slow, fast, _ = np.median(figures, axis=0)
        slowest, _, error = np.max(figures, axis=0)
        rows.append([str(turn), f"{slow:.1f}", f"{slowest:.1f}", f"{fast:.1f}", f"{error:.3f}"])
    headers = ["shots", "exact, median ms", "exact, most ms", "estimate, ms", "largest error"]
    console.print_table(headers, rows)


if __name__ == "__main__":
    main()
