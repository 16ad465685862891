"""The ablation study of docs/study.md: each variant with five seeds, at one budget.

    python benchmarks/study.py

Repeat the command to go on after a stop. The report goes to docs/study/.
"""

import argparse
import sys
from pathlib import Path

from battleship.cli import main as battleship
from battleship.study.runs import find_runs

NO_HEAD = "agent.occupancy_weight=0"  # so that only the reward teaches
NETWORKS, RATES = ("span", "line", "cnn", "mlp"), "0.003,0.008,0.02,0.05"
BEYOND = "experiment=beyond-greedy"

# Each line is one sweep. They share a folder, so the default recipe is trained once.
SWEEPS = (
    "reward=shaped,sparse,classic",
    f"reward=shaped,sparse {NO_HEAD}",
    "agent.gamma=0.99",
    f"agent.gamma=0.99 {NO_HEAD}",
    "obs=raw,belief",
    f"{BEYOND} agent.luck_free=true,false",
    f"{BEYOND} agent.critic=network agent.gamma=0.99",
    "experiment=design3",
    "experiment=design3 agent.learning_rate=1e-30",  # what the window's movement does by itself
)


def run(*words: str) -> None:
    if status := battleship(words):
        sys.exit(status)


def tuned_rates(folder: Path, shared: list[str]) -> dict[str, str]:
    """Each network's best rate, by validation turns, on a seed that the study doesn't use."""
    grid = [f"network={','.join(NETWORKS)}", f"agent.learning_rate={RATES}", "seed=100"]
    run(
        "train", "-m", *grid, *shared, "validation.games=200", "validation.times=1", f"out={folder}"
    )
    worst_first = sorted(find_runs(folder)[0], key=lambda each: -each.turns[-1])
    return {e.settings["network.name"]: e.settings["agent.learning_rate"] for e in worst_first}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--games", type=int, default=300, help="fresh maps for each run")
    parser.add_argument("--runs", type=Path, default="sweeps/study")
    parser.add_argument("--out", default="docs/study")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    shared = [f"steps={options.steps}", f"hydra.launcher.n_jobs={options.workers}"]
    rates = tuned_rates(options.runs / "rates", shared)
    networks = [f"network={name} agent.learning_rate={rates[name]}" for name in NETWORKS]
    shared += ["seed=range(5)", "validation.games=40", "validation.times=3", f"out={options.runs}"]
    for sweep in (*SWEEPS, *networks):
        run("train", "-m", *sweep.split(), *shared)
    scoring = ["checkpoint=last", f"games={options.games}", f"workers={options.workers}"]
    run("report", str(options.runs), *scoring, f"out={options.out}")


if __name__ == "__main__":
    main()
