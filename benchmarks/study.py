"""The study of docs/study.md: the default run under each reward.

    python benchmarks/study.py

Repeat the command to go on after a stop. The report goes to docs/study/.
"""

import argparse
import sys

from battleship.cli import main as battleship

# Each line is one sweep, and they share a folder.
SWEEPS = ("reward=shaped,hits,sparse", "reward=shaped reward.luck_free=false")


def run(*words: str) -> None:
    if status := battleship(words):
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seeds", default="61,62,63")
    parser.add_argument("--games", type=int, default=600, help="fresh maps for each run")
    parser.add_argument("--runs", default="sweeps/study")
    parser.add_argument("--out", default="docs/study")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    shared = [
        f"seed={options.seeds}",
        f"hydra.launcher.n_jobs={options.workers}",
    ]
    for sweep in SWEEPS:
        run("train", "-m", *sweep.split(), *shared, f"out={options.runs}")
    scoring = ["checkpoint=last", f"games={options.games}", f"workers={options.workers}"]
    run("report", options.runs, *scoring, f"out={options.out}", "overwrite=true")


if __name__ == "__main__":
    main()
