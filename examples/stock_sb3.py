"""An unchanged MaskablePPO, with our reward and network: python examples/stock_sb3.py --seed 0"""

import argparse
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO

import battleship
from battleship.agents import BoardPolicy
from battleship.envs.sb3 import BattleshipVecEnv

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", type=Path, default=Path("runs/stock-sb3"))
parser.add_argument("--steps", type=int, default=280_000)
parser.add_argument("--games", type=int, default=1500)
options = parser.parse_args()
if (options.out / "model.zip").exists():
    parser.error(f"{options.out} holds an earlier run. Choose another --out.")
options.out.mkdir(parents=True, exist_ok=True)

torch.set_num_threads(1)  # the network is small, and the reward uses a second core
model = MaskablePPO(
    BoardPolicy,
    BattleshipVecEnv(64, obs="deduced", reward="shaped"),
    policy_kwargs={"network": "span", "optimizer_kwargs": {"betas": (0.9, 0.99)}},
    learning_rate=lambda left: 0.008 * max(min(50 * (1 - left), left), 0),
    n_steps=8,
    n_epochs=2,
    batch_size=128,
    gae_lambda=0.7,
    ent_coef=0.008,
    max_grad_norm=1.0,
    seed=options.seed,
)
model.learn(options.steps).save(options.out / "model.zip")
players = {"mine": battleship.Policy(model, obs="deduced"), "density": "density"}
print(battleship.evaluate(players, games=options.games, adjust=True, out=options.out))
