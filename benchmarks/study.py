"""The ablation study of docs/study.md: each variant with three seeds, at one budget.

    python benchmarks/study.py

Repeat the command to go on after a stop. The report goes to docs/study/.
"""

import argparse
import sys

from battleship.cli import main as battleship

NO_HEAD = "agent.occupancy_weight=0"  # so that only the reward teaches

# Each line is one sweep. They share a folder, so the default recipe is trained once.
SWEEPS = (
    "reward=shaped,sparse,classic",
    f"reward=shaped,sparse,classic {NO_HEAD}",
    "agent.gamma=0.99",
    f"agent.gamma=0.99 {NO_HEAD}",
    "mask=false",
    "obs=raw,ships,belief",
    "network=line,cnn,mlp agent.learning_rate=0.005",
    "agent.optimiser=adam",
    "agent=dqn",
    "experiment=design1,design1-near-hits,design2,design3,curriculum,reveal",
    "experiment=design3 agent.learning_rate=1e-30",  # what the window's movement does by itself
)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--steps", type=int, default=60_000)
    parser.add_argument("--games", type=int, default=1000, help="fresh maps for each run")
    parser.add_argument("--runs", default="sweeps/study")
    parser.add_argument("--out", default="docs/study")
    options = parser.parse_args()
    shared = f"seed=0,1,2 steps={options.steps} validation.games=100 validation.times=4".split()
    for sweep in SWEEPS:
        if status := battleship(["train", "-m", *sweep.split(), *shared, f"out={options.runs}"]):
            return status
    scoring = ["checkpoint=last", f"games={options.games}", f"out={options.out}"]
    return battleship(["report", options.runs, *scoring])


if __name__ == "__main__":
    sys.exit(main())
