"""CPU time and error of the posterior, and of drawing maps, in real games under several rules.

python benchmarks/posterior_speed.py [PLACER]

The prior is `uniform`, unless a placer such as `sequential` is named.
"""

import sys
import time
from collections.abc import Sequence

import numpy as np

from battleship import Rules, generate_maps
from battleship.arena.referee import play_games
from battleship.belief import Belief, posterior
from battleship.belief.batch import estimate_batch
from battleship.belief.inference import BUDGET
from battleship.game.histories import Histories
from battleship.game.rules import PRESETS, Shot
from battleship.support.tables import Table

PARTS = (0, 0.1, 0.25, 0.45, 0.7)  # of a game by `density`
# name: (rules, games)
RULES = {
    "contest": (Rules(), 6),
    "contest, silent": (Rules(sinks="silent"), 4),
    "hasbro": (PRESETS["hasbro"], 4),
    "sea-battle": (PRESETS["sea-battle"], 6),
    "9×9, eight ships apart": (Rules(9, 9, (4, 4, 4, 3, 3, 3, 3, 3), touching=False), 4),
    "20×20, 52 twos": (Rules(20, 20, (2,) * 52), 1),
    "20×20, 40 ships": (Rules(20, 20, (5, 4, 3, 2) * 10), 1),
    "the same, silent": (Rules(20, 20, (5, 4, 3, 2) * 10, sinks="silent"), 1),
}


def timed(history: Sequence[Shot], rules: Rules, budget: int) -> tuple[Belief, float]:
    start = time.process_time()
    belief = posterior(history, rules, budget, sys.argv[1] if sys.argv[1:] else "uniform")
    return belief, 1000 * (time.process_time() - start)


def positions(rules: Rules, games: int) -> list[list[Shot]]:
    boards = generate_maps(games, 0, rules, "benchmark")
    played = zip(boards, play_games("density", boards), strict=True)
    boards = [board.replay(game.cells) for board, game in played]
    return [board.history[: int(part * board.turns)] for board in boards for part in PARTS]


def measure(rules: Rules, games: int) -> list[str]:
    exact_ms, inexact_ms, sample_ms, draw_ms, stated, true, fast = [], [], [], [], [], [], []
    for history in positions(rules, games):
        (best, slow), (drawn, quick) = (timed(history, rules, budget) for budget in (BUDGET, 0))
        (exact_ms if best.counted else inexact_ms).append(slow)
        sample_ms.append(quick)
        start = time.process_time()
        best.sample(1000)
        draw_ms.append(1000 * (time.process_time() - start))
        stated.append(drawn.error)
        rough = estimate_batch(Histories.of(history, rules), np.array([0]))[0].sum(axis=0)
        fast.append(np.abs(best.probability.T.ravel() - rough.clip(0, 1)).max())
        if best.exact:
            true.append(np.abs(best.probability - drawn.probability).max())
    return [
        f"{len(exact_ms)} of {len(stated)}",
        *(f"{max(times):.0f}" if times else "" for times in (exact_ms, inexact_ms)),
        *(f"{np.median(times):.0f}" for times in (sample_ms, draw_ms)),
        *(f"{max(errors):.3f}" if errors else "" for errors in (stated, true, fast)),
    ]


def main() -> None:
    for budget in (0, BUDGET):
        timed([], Rules(), budget)[0].sample(1)  # compiles the kernels
    print(f"The contest's empty board, exactly: {timed([], Rules(), BUDGET)[1]:.0f} ms")
    print(
        "Times are in ms. All are the largest, but for the medians of budget=0 and of 1,000 maps."
    )
    headers = ["rules", "counted", "time if counted", "if not", "budget=0", "1,000 maps"]
    headers += ["stated error", "true error", "fast estimate's"]
    Table(headers, [[name, *measure(*game)] for name, game in RULES.items()]).show()


if __name__ == "__main__":
    main()
