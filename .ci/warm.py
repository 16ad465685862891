"""Compile the common kernels once, so that the test processes don't each do it."""

import gymnasium
import torch

import battleship
from battleship.agents import make_network
from battleship.belief import posterior

for obs in ("raw", "belief"):
    env = gymnasium.make("battleship.envs:Battleship-v1", obs=obs, reward="classic")
    env.reset()
    env.step(0)
make_network("span", obs="raw")(torch.zeros(1, 4, 10, 10))[1].backward()
posterior([], "small")
posterior([], "small", budget=0)
battleship.evaluate(["champion", "pretrained/ppo"], games=2, workers=1, adjust=True)
battleship.evaluate(["champion", "posterior"], games=2, workers=1, env="sea-battle")
