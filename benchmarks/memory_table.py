"""Each memory on each benchmark, beside the references and the ablations, as a Markdown table.

python benchmarks/memory_table.py --runs sweeps/memory
python benchmarks/memory_table.py steps=1e6 --runs sweeps/short --rows gru sum --benchmarks pobax

The whole table is 180 runs, and takes about 15 hours of one core. Repeat the command to go on after
a stop. A cell is the mean return of each seed's last checkpoint on the same fresh maps, with its
95% interval over the seeds, and the minutes that a run took. Keep the workers below the idle cores.
"""

import argparse
from pathlib import Path
from statistics import fmean

import pandas as pd

import battleship
from battleship.agents.storage.identity import mark
from battleship.agents.storage.run_folder import read_config
from battleship.arena.results import Difference
from battleship.arena.stats import Estimate
from battleship.cli import main as command
from battleship.experiments.run_spec import spec_from_overrides
from battleship.support.tables import Table

BENCHMARKS = ["popgym-easy", "popgym-medium", "popgym-hard", "pobax"]
ADAM = "agent.optimiser=adam agent.learning_rate=0.001"
# A long horizon needs rewards as small as POPGym's own, or the value's loss drowns the policy's.
LONG = "agent.gamma=0.99 agent.gae_lambda=0.95 reward.turn=-0.02 reward.hit=0.1"
HEAD = "agent.occupancy_weight=400"
REFERENCE = "champion-fast"
ROWS = {  # each row's changes to the benchmark's experiment
    **{name: f"network={name}" for name in ("gru", "lstm", "transformer", "sum")},
    "no-memory": "network=mlp",
    "board-in-view": "network=mlp obs=raw",
    "gru-textbook": f"{ADAM} {LONG} network.gate_bias=0 agent.entropy=0.01",
    "gru-long-horizon": LONG,
    "gru-adam": ADAM,
    "gru-no-gate-bias": "network.gate_bias=0",
    "gru-whole-games": "agent.rollout=64 agent.envs=64",
}
PRIVILEGED = {  # these learn from what the benchmarks don't offer
    "gru-head": HEAD,
    "sum-head": f"network=sum {HEAD}",
    "gru-shaped": "reward=shaped",
    "sum-shaped": "network=sum reward=shaped",
}


def returns(players: list[str], benchmark: str, games: int, cap: int | None) -> list[Difference]:
    """Each player's mean return and its interval, on the same maps."""
    scores = battleship.evaluate(
        players, env=benchmark, games=games, max_turns=cap, workers=1, progress=False
    )
    return [player.benchmark_return for player in scores.results.players]


def cell(row: str, benchmark: str, options: argparse.Namespace) -> str:
    """Train what is missing of one cell's runs, and score them."""
    digits = ".1f" if benchmark == "pobax" else ".3f"
    if row == REFERENCE:  # its interval is over the games
        (paid,) = returns([row], benchmark, options.games, None)
        return format(Estimate(paid.mean, paid.ci95[1] - paid.mean), digits)
    words = [f"experiment={benchmark}", *(ROWS | PRIVILEGED)[row].split(), *options.overrides]
    folder = options.runs / benchmark / row
    sweep = [f"seed={options.seeds}", f"hydra.launcher.n_jobs={options.workers}", f"out={folder}"]
    if command(["train", "-m", *words, *sweep]):
        raise SystemExit(f"{row} on {benchmark} did not finish. Repeat the command to go on.")
    # The folder may also hold runs of other seeds or budgets.
    configs = [spec_from_overrides([*words, f"seed={n}"]).config for n in options.seeds.split(",")]
    wanted = {mark(config.stored()) for config in configs}
    runs = [
        file.parent
        for file in sorted(folder.glob("*/config.json"))
        if mark(read_config(file.parent).stored()) in wanted
    ]
    players = [str(run / "last.safetensors") for run in runs]
    paid = returns(players, benchmark, options.games, configs[0].max_turns)
    minutes = fmean(pd.read_csv(run / "progress.csv")["seconds"].max() / 60 for run in runs)
    return f"{Estimate.of([seed.mean for seed in paid]):{digits}} ({minutes:.1f} min)"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    names = [*ROWS, REFERENCE, *PRIVILEGED]
    parser.add_argument("overrides", nargs="*", help="for every run, as for train.py")
    parser.add_argument("--runs", type=Path, required=True, help="the folder of all the runs")
    parser.add_argument("--rows", nargs="+", choices=names, default=names)
    parser.add_argument("--benchmarks", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    parser.add_argument("--seeds", default="0,1,2")
    parser.add_argument("--games", type=int, default=3000)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    lines = []
    for title, group in (("Row", [*ROWS, REFERENCE]), ("With more than the reward", PRIVILEGED)):
        if rows := [row for row in group if row in options.rows]:
            cells = [[row, *(cell(row, b, options) for b in options.benchmarks)] for row in rows]
            lines += ["", Table([title, *options.benchmarks], cells).markdown()]
    print(f"\nSeeds {options.seeds}; {options.games:,} games each.", *lines, sep="\n")


if __name__ == "__main__":
    main()
