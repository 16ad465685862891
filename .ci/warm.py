"""Compile the common kernels once, so that the test processes don't each do it."""

import gymnasium

import battleship
from battleship.belief import posterior

for obs in ("raw", "belief"):
    env = gymnasium.make("battleship.envs:Battleship-v1", obs=obs, reward="classic")
    env.reset()
    env.step(0)
posterior([], "small")
posterior([], "small", budget=0)
battleship.evaluate(["champion", "pretrained/ppo"], games=2, workers=1, adjust=True)
battleship.evaluate(["champion", "posterior"], games=2, workers=1, env="sea-battle")
