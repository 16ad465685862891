"""Wall time of `battleship evaluate` for a checkpoint and three baselines, start-up included.

The targets, on two cores: 1,000 maps in 20 s, and ten times the maps in ten times the time.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from battleship import generate_maps, save_maps


def seconds_for(checkpoint: str, games: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "maps.json"
        save_maps(file, generate_maps(games, stream="benchmark"))
        command = ["-m", "battleship", "evaluate", f"ckpt={checkpoint}", f"maps={file}"]
        start = time.perf_counter()
        done = subprocess.run([sys.executable, *command], stdout=subprocess.DEVNULL)
        if done.returncode:  # it has said why
            sys.exit(done.returncode)
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ckpt", default="pretrained/ppo")
    parser.add_argument("--games", type=int, default=1000)
    options = parser.parse_args()
    print(f"10 maps, compiling what is not cached: {seconds_for(options.ckpt, 10):.1f} s")
    small = seconds_for(options.ckpt, options.games)
    print(f"{options.games:,} maps: {small:.1f} s (target for 1,000: 20 s)")
    large = seconds_for(options.ckpt, 10 * options.games)
    print(f"{10 * options.games:,} maps: {large:.1f} s, {large / small:.1f} times (target: 10)")


if __name__ == "__main__":
    main()
