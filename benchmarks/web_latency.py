"""How fast the page's server answers, over HTTP, after warm-up.

    python benchmarks/web_latency.py [--games 20] [--players champion density]

The target is 95% of moves within 200 ms. In Play, the opponent does all its thinking when the
game starts, so that request has a row of its own. In Advisor it thinks on every move.
"""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from typing import Any

import httpx
import numpy as np

from battleship import Board, generate_maps

TARGET_MS = 200
MOVES = ("Play: a move", "Advisor: a move")


class Stopwatch:
    """A client that notes how long each kind of request takes."""

    def __init__(self, client: httpx.Client) -> None:
        self.client = client
        self.times: defaultdict[str, list[float]] = defaultdict(list)

    def post(self, kind: str, path: str, **body: object) -> Any:
        start = time.perf_counter()
        answer = self.client.post(path, json=body).raise_for_status().json()
        self.times[kind].append(1000 * (time.perf_counter() - start))
        return answer


def play(watch: Stopwatch, player: str) -> None:
    fleet = watch.post("Play: a random fleet", "/fleet")
    game = watch.post("Play: starting a game", "/games", opponent=player, **fleet)
    while not game["winner"]:
        y, x = divmod(len(game["your_shots"]), 10)
        game = watch.post(MOVES[0], f"/games/{game['id']}/shots", x=x, y=y)


def follow_advice(watch: Stopwatch, player: str, board: Board) -> None:
    history: list[dict[str, object]] = []
    while shot := watch.post(MOVES[1], "/advice", player=player, history=history)["shot"]:
        history.append(shot | {"result": board.fire(**shot).name.lower()})
        watch.post("Exact posterior", "/posterior", history=history)


def measure(client: httpx.Client, player: str, games: int) -> bool:
    """Print a player's rows, and say whether it meets the target."""
    watch = Stopwatch(client)
    for index, board in enumerate(generate_maps(games + 1, stream="benchmark")):
        play(watch, player)
        follow_advice(watch, player, board)
        if index == 0:
            watch.times.clear()
    print(f"\n{player:<24}{'requests':>9}{'median ms':>11}{'95% ms':>9}{'max ms':>9}")
    for kind, times in watch.times.items():
        median, most, worst = np.percentile(times, [50, 95, 100])
        print(f"{kind:<24}{len(times):>9}{median:>11.1f}{most:>9.1f}{worst:>9.1f}")
    return all(np.percentile(watch.times[kind], 95) <= TARGET_MS for kind in MOVES)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=20)
    parser.add_argument("--players", nargs="+", default=["champion", "density"])
    options = parser.parse_args()
    command = [sys.executable, "-m", "battleship", "play", "port=0", "seed=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stdout or () if line.startswith("Open")).split()[1]
            with httpx.Client(base_url=f"{url}api", timeout=120, trust_env=False) as client:
                met = [measure(client, player, options.games) for player in options.players]
        finally:
            server.terminate()
    print(f"\n95% of moves within {TARGET_MS} ms: {'met' if all(met) else 'MISSED'}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
