"""The seconds that the default recipe takes to pass `density`, beside examples/stock_sb3.py.

python benchmarks/pass_density.py --seed 1

A rate that falls to 0 makes the middle of a long run worse than the end of a short one. So each
learner gets whole runs of more and more steps, until one has a lower adjusted mean than `density`
on the same fresh maps. That run's wall time counts, start-up included.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

from battleship import Rules
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import Settings
from battleship.arena.schedule import play_maps
from battleship.arena.stats import Estimate
from battleship.players.lineup import line_up
from battleship.support import console

HERE = Path(__file__).resolve().parents[1]
LADDER = [28_000, 40_000, 56_000, 80_000, 112_000, 160_000, 224_000]

# From the steps, the seed and a folder to a command's words, and the player that it leaves.
Learner = Callable[[int, int, str], tuple[list[str], str]]


def ours(steps: int, seed: int, out: str) -> tuple[list[str], str]:
    words = f"steps={steps} seed={seed} validation.times=1 validation.games=2"
    return [str(HERE / "train.py"), *words.split(), f"out={out}"], out


def stock(steps: int, seed: int, out: str) -> tuple[list[str], str]:
    words = f"--steps {steps} --seed {seed} --games 2 --out"
    return [
        str(HERE / "examples/stock_sb3.py"),
        *words.split(),
        out,
    ], f"sb3:{out}/model.zip@deduced"


def score(player: str, games: int) -> Estimate:
    maps = [MapSet.generate(games, 0, Rules(), "benchmark")]
    with console.progress_bar() as bar:
        records = play_maps(line_up([player], Rules()), maps, Settings(adjust=True), bar)
    return Estimate.of(next(iter(records.values())).scores)


def seconds_to_pass(learner: Learner, bar: float, options: argparse.Namespace) -> float:
    for steps in options.steps:
        with tempfile.TemporaryDirectory() as out:
            command, player = learner(steps, options.seed, out)
            start = perf_counter()
            subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
            seconds, turns = perf_counter() - start, score(player, options.games)
        print(f"{learner.__name__}: {steps:,} steps, {seconds:.1f} s, {turns:.2f}", flush=True)
        if turns.mean < bar:
            return seconds
    sys.exit(f"{learner.__name__} did not pass density. Give more --steps.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--games", type=int, default=600)
    parser.add_argument("--steps", type=int, nargs="+", default=LADDER)
    options = parser.parse_args()
    density = score("density", options.games)
    print(f"density: {density:.2f} on {options.games:,} maps, adjusted")
    with tempfile.TemporaryDirectory() as out:  # compiles what is not cached
        command, _ = ours(1024, 0, out)
        subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
    mine, theirs = (seconds_to_pass(learner, density.mean, options) for learner in (ours, stock))
    print(f"Ours takes {mine / theirs:.2f} of the stock example's time.")


if __name__ == "__main__":
    main()
