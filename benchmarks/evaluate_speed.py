"""Wall time of evaluate.py for a checkpoint and three baselines, start-up included.

python benchmarks/evaluate_speed.py --peer ../older-checkout
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from battleship import generate_maps, save_maps


def seconds_for(checkout: Path, checkpoint: str, maps: Path) -> float:
    command = [sys.executable, str(checkout / "evaluate.py"), f"ckpt={checkpoint}", f"maps={maps}"]
    environment = {**os.environ, "PYTHONPATH": str(checkout)}
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, env=environment)
    if done.returncode:  # it has said why
        sys.exit(done.returncode)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--ckpt", default="pretrained/ppo")
    parser.add_argument("--games", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--peer", type=Path, help="another checkout, to time on the same maps")
    parser.add_argument("--repeats", type=int, default=1, help="the quickest run counts")
    options = parser.parse_args()
    checkouts = [Path(__file__).resolve().parents[1]]
    if options.peer:
        if not (options.peer / "evaluate.py").is_file():
            parser.error(f"{options.peer} is no checkout: it has no evaluate.py.")
        checkouts.append(options.peer.resolve())

    with tempfile.TemporaryDirectory() as folder:
        maps = Path(folder) / "maps.json"
        save_maps(maps, generate_maps(10, stream="benchmark"))
        for checkout in checkouts:
            seconds_for(checkout, options.ckpt, maps)  # compiles what is not cached
        for games in options.games:
            save_maps(maps, generate_maps(games, stream="benchmark"))
            runs = [
                [seconds_for(checkout, options.ckpt, maps) for checkout in checkouts]
                for _ in range(max(options.repeats, 1))
            ]
            ours, *peer = map(min, zip(*runs, strict=True))
            ratio = [
                f"; the peer {theirs:.1f} s; {theirs / ours:.2f} times as fast" for theirs in peer
            ]
            print(f"{games:,} maps: {ours:.1f} s", *ratio, sep="")


if __name__ == "__main__":
    main()
