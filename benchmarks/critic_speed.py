"""The CPU time of the posterior critic's work, as a ratio to another checkout's.

git worktree add ../release a5087d5
python benchmarks/critic_speed.py ../release

Both look ahead and learn on the same positions from `posterior`'s games, in batches as training has
them. They take turns, so that a busy machine slows both alike. The target for training is 5 times.
"""

import argparse
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from time import process_time

import numpy as np

from battleship import BattleshipError, generate_maps
from battleship.arena.referee import play_games
from battleship.game.histories import Histories
from battleship.luck import Learner, adjusted_turns, value_for

GAMES, BATCH, ROUNDS = 60, 64, 5


def serve() -> None:
    """For each line of input, print the microseconds for a training step and an adjusted shot."""
    learner, maps = Learner(value_for("contest")), generate_maps(GAMES, stream="benchmark")
    value, games = learner.value, play_games("posterior", maps)
    cells = np.concatenate([game.cells for game in games])
    histories, row = Histories(value.rules, len(cells)), 0
    for board, game in zip(maps, games, strict=True):
        played, end = board.fresh(), row + game.turns
        for cell in game.cells:
            result, row = played.fire(cell % 10, cell // 10), row + 1
            for later in range(row, end):
                histories.add(later, cell, result)
    # In training, a batch's rows come from different games.
    batches = np.array_split(np.random.default_rng(0).permutation(len(cells)), len(cells) // BATCH)
    features, zeros = value.features(histories, range(len(cells)))[None], np.zeros((1, len(cells)))
    try:
        value.look_ahead(histories, [0], [0], learner.random, samples := 0)
    except BattleshipError:  # this version always samples
        samples = 32
    for _ in sys.stdin:
        start = process_time()
        for rows in batches:
            value.look_ahead(histories, rows, cells[rows], learner.random, samples)
        learner.learn(features, zeros, zeros > 0)
        middle = process_time()
        adjusted_turns(value, maps, games)
        print(*1e6 * np.diff([start, middle, process_time()]) / len(cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("other", type=Path, help="the root of another checkout")
    folders, times = (parser.parse_args().other.resolve(), Path(__file__).resolve().parents[1]), []
    with ExitStack() as stack:
        servers = [
            stack.enter_context(
                subprocess.Popen(
                    [sys.executable, __file__, "--serve"],
                    env=os.environ | {"PYTHONPATH": str(folder), "OMP_NUM_THREADS": "1"},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for folder in folders
        ]
        for server in servers * (1 + ROUNDS):
            print(file=server.stdin, flush=True)
            times.append([float(word) for word in server.stdout.readline().split()])
    other, own = np.median(np.reshape(times, (-1, 2, 2))[1:], axis=0)  # the first round compiles
    for job, then, now in zip(("a training step", "an adjusted shot"), other, own, strict=True):
        print(f"{job}: {now:.0f} µs against {then:.0f}, or {then / now:.1f} times as fast")


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
