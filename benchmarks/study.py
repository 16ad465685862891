"""The ablation studies of docs/study.md.

    python benchmarks/study.py          # many variants, for a few steps each
    python benchmarks/study.py --full   # the reward, the head and the critic, at the default budget

Repeat a command to go on after a stop. The reports go to docs/study/.
"""

import argparse
import sys
from pathlib import Path

from battleship.cli import main as battleship
from battleship.experiments.runs import find_runs

NO_HEAD = "agent.occupancy_weight=0"  # so that only the reward teaches
NO_CRITIC = "agent.critic_phase=null"
PLAIN = "network=span-only"  # a short run ends before the critic, which the last layer is for
NETWORKS, RATES = ("span-only", "line", "cnn", "mlp"), "0.003,0.008,0.02,0.05"
BEYOND = "experiment=beyond-greedy"

# Each line is one sweep. They share a folder, so the default recipe is trained once.
SWEEPS = (
    f"{PLAIN} reward=shaped,sparse,classic",
    f"{PLAIN} reward=shaped,sparse {NO_HEAD}",
    f"{PLAIN} agent.gamma=0.99",
    f"{PLAIN} agent.gamma=0.99 {NO_HEAD}",
    f"{PLAIN} obs=raw,belief",
    f"{BEYOND} agent.luck_free=true,false",
    f"{BEYOND} agent.critic=network agent.gamma=0.99",
    "experiment=design3",
    "experiment=design3 agent.learning_rate=1e-30",  # what the window's movement does by itself
)
FULL_SWEEPS = (
    "reward=shaped",
    NO_CRITIC,
    NO_HEAD,
    f"reward=shaped,sparse {NO_HEAD} {NO_CRITIC}",
    "experiment=textbook",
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
    best = {e.settings["network.name"]: e.settings["agent.learning_rate"] for e in worst_first}
    return best | {"span-only": best["span"]}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--games", type=int, default=300, help="fresh maps for each run")
    parser.add_argument("--runs", type=Path, default="sweeps/study")
    parser.add_argument("--out", default="docs/study")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    shared = [f"hydra.launcher.n_jobs={options.workers}"]
    if options.full:
        runs, out, sweeps = Path(f"{options.runs}-full"), f"{options.out}/full", FULL_SWEEPS
        shared.append("seed=range(3)")
    else:
        runs, out = options.runs, options.out
        shared.append(f"steps={options.steps}")
        rates = tuned_rates(runs / "rates", shared)
        sweeps = (*SWEEPS, *(f"network={n} agent.learning_rate={rates[n]}" for n in NETWORKS))
        shared += ["seed=range(5)", "validation.games=40", "validation.times=3"]
    for sweep in sweeps:
        run("train", "-m", *sweep.split(), *shared, f"out={runs}")
    scoring = ["checkpoint=last", f"games={options.games}", f"workers={options.workers}"]
    run("report", str(runs), *scoring, f"out={out}")


if __name__ == "__main__":
    main()
