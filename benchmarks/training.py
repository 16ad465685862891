"""Wall time of one training run, start-up included, beside another checkout's or other settings'.

python benchmarks/training.py --peer ../older-checkout
python benchmarks/training.py experiment=beyond-greedy steps=40000 validation.times=1 --peer DIR
python benchmarks/training.py steps=200000 --versus obs=examples/my_obs.py:with_rim

benchmarks/recipe.py gives a recipe's scores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

HERE = Path(__file__).resolve().parents[1]


def seconds_for(
    checkout: Path, overrides: list[str], out: Path | None = None
) -> tuple[float, float]:
    """The whole command's seconds, and a step's up to the first validation."""
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    with tempfile.TemporaryDirectory() as scratch:
        folder = out or scratch
        command = [sys.executable, str(checkout / "train.py"), *overrides, f"out={folder}"]
        start = perf_counter()
        subprocess.run(command, check=True, env=environment, stdout=subprocess.DEVNULL)
        whole = perf_counter() - start
        steps, seconds, *_ = Path(folder, "progress.csv").read_text().split()[1].split(",")
        return whole, float(seconds) / int(steps)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("overrides", nargs="*", help="as for train.py")
    parser.add_argument("--peer", type=Path, default=HERE, help="the checkout of a second run")
    parser.add_argument("--versus", nargs="+", default=[], help="more overrides for a second run")
    parser.add_argument("--out", type=Path, help="keep the first run in this folder")
    options = parser.parse_args()
    runs = [(HERE, options.overrides)]
    if options.peer != HERE or options.versus:
        runs.append((options.peer.resolve(), [*options.overrides, *options.versus]))
    times = []
    for checkout, overrides in runs:
        seconds_for(checkout, [*overrides, "steps=1024", "validation.games=4"])  # compiles
        times.append(seconds_for(checkout, overrides, None if times else options.out))
        name, (whole, step) = " ".join([checkout.name, *overrides]), times[-1]
        print(f"{name}: {whole:.1f} s, and {1000 * step:.3f} ms a step at first", flush=True)
    if len(times) > 1:
        whole, step = (ours / theirs for ours, theirs in zip(*times, strict=True))
        print(f"The first takes {whole:.2f} of the second's time, and {step:.2f} for a step.")


if __name__ == "__main__":
    main()
