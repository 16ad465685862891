"""Env steps per CPU second, as ratios to popgym's Battleship in the same run.

    pip install ".[benchmarks]"
    python benchmarks/env_speed.py --peer ../older-checkout

Every env fires at the cells in one fixed random order, so choosing actions costs next to nothing.
Observations, masks and resets are included.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from statistics import median
from time import process_time
from typing import Any

import gymnasium
import numpy as np

from battleship import generate_maps
from battleship.arena.referee import play_games

ID = (
    "battleship.envs:Battleship-v0"
    if "BATTLESHIP_PEER" in os.environ
    else "battleship.envs:Battleship-v1"
)
ROUNDS, GAMES = 5, 1024
ORDER = np.random.default_rng(0).permutation(100)


def single(env: Any, actions: list[Any]) -> Callable[[], int]:
    def play() -> int:
        steps = 0
        for _ in range(300):
            env.reset()
            for action in actions:
                steps += 1
                if any(env.step(action)[2:4]):
                    break
        return steps

    return play


def vector(obs: str) -> Callable[[], int]:
    envs = gymnasium.make_vec(ID, GAMES, obs=obs)
    actions = [np.full(GAMES, cell) for cell in np.tile(ORDER, 4)]

    def play() -> int:
        envs.reset()
        # The step after a game's end only restarts it, so it is not counted.
        return sum(GAMES - int(envs.step(action)[2].sum()) for action in actions)

    return play


def shaped() -> Callable[[], int]:
    """The reward's cost depends on the positions, so these are those of a sensible player."""
    maps = generate_maps(128, stream="benchmark")
    games = [game.cells for game in play_games("density", maps)]
    envs = gymnasium.make_vec(ID, len(maps), obs="deduced", reward="shaped")
    actions = [np.array([cells[turn] for cells in games]) for turn in range(min(map(len, games)))]

    def play() -> int:
        envs.reset(options={"map": maps})
        return sum(len(envs.step(action)[1]) for action in actions)

    return play


def sb3() -> Callable[[], int]:
    from battleship.envs.sb3 import BattleshipVecEnv  # loads torch

    envs = BattleshipVecEnv(GAMES, obs="raw")
    actions = [np.full(GAMES, cell) for cell in np.tile(ORDER, 2)]

    def play() -> int:
        envs.reset()
        return sum(len(envs.step(action)[1]) for action in actions)

    return play


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", help="another checkout, whose envs are then timed the same way")
    if peer := parser.parse_args().peer:
        print(f"{peer}:", flush=True)
        subprocess.run(
            [sys.executable, __file__],
            env=os.environ | {"PYTHONPATH": peer, "BATTLESHIP_PEER": "1"},
            check=True,
        )
        print("this checkout:")
    from popgym.envs.battleship import Battleship  # only this script needs it

    pairs = [np.array(divmod(cell, 10)) for cell in ORDER]
    contenders = {
        "popgym": single(Battleship(10, [5, 4, 3, 3, 2]), pairs),
        "single": single(gymnasium.make(ID), ORDER.tolist()),
        "vector": vector("raw"),
        "vector, obs=deduced": vector("deduced"),
        "Stable-Baselines3": sb3(),
    }
    if ID.endswith("v1"):
        contenders["vector, reward=shaped"] = shaped()
    rates: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(1 + ROUNDS):  # the first round compiles
        for name, play in contenders.items():
            start = process_time()
            rates[name].append(play() / (process_time() - start))
    for name, values in rates.items():
        ratios = np.divide(values, rates["popgym"])[1:]
        print(
            f"{name:<24}{median(values[1:]):>12,.0f} steps a second  {np.median(ratios):5.2f}x"
            f" popgym (from {ratios.min():.2f} to {ratios.max():.2f} in {ROUNDS} rounds)"
        )


if __name__ == "__main__":
    main()
