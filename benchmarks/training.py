"""Time and memory of one training run, start-up included, and its score on fresh maps.

python benchmarks/training.py agent=ppo reward=shaped
python benchmarks/training.py agent=dqn reward=shaped --games 20000
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from time import monotonic


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("overrides", nargs="*", help="as for train.py")
    parser.add_argument("--games", type=int, default=10_000, help="0 skips the scoring")
    parser.add_argument("--out", help="keep the run in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, start = options.out or scratch, monotonic()
        train = [sys.executable, "-m", "battleship", "train", *options.overrides, f"out={folder}"]
        subprocess.run(train, check=True)
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(
            f"{monotonic() - start:.0f} s on the clock, {used.ru_utime + used.ru_stime:.0f} s of "
            f"CPU, {peak / 1e9:.2f} GB at the peak",
            flush=True,
        )
        if options.games:
            strength = [sys.executable, str(Path(__file__).with_name("strength.py"))]
            subprocess.run([*strength, "density", folder, f"--games={options.games}"], check=True)


if __name__ == "__main__":
    main()
