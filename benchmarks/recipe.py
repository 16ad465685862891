"""A training recipe over several seeds: each run's time, and its score on the same fresh maps.

    python benchmarks/recipe.py --runs sweeps/default
    python benchmarks/recipe.py experiment=beyond-greedy --runs sweeps/beyond --seeds 0,1,2

Scores are luck-adjusted where the rules allow it. Repeat the command to go on after a stop.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

from battleship.cli import main as battleship


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("overrides", nargs="*", help="as for train.py")
    parser.add_argument("--runs", type=Path, required=True, help="the sweep's folder")
    parser.add_argument("--seeds", default="0,1,2,3,4")
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    sweep = [f"seed={options.seeds}", f"out={options.runs}"]
    sweep.append(f"hydra.launcher.n_jobs={options.workers}")
    scoring = [f"games={options.games}", f"workers={options.workers}", "baselines=[]"]
    for command in (
        ["train", "-m", *options.overrides, *sweep],
        ["report", str(options.runs), *scoring],
    ):
        if status := battleship(command):
            return status
    runs = pd.read_csv(options.runs / "report/runs.csv")
    print(runs[["seed", "steps", "seconds", "mean", "margin"]].round(3).to_string(index=False))
    return 0


if __name__ == "__main__":
    sys.exit(main())
