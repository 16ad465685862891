# @package _global_
# Classic design 1: x and y chosen apart, a -1/0/1 grid, an MLP, no mask, the classic reward.
defaults:
  - override /network: mlp
  - override /obs: grid
  - override /reward: classic

steps: 800_000
actions: xy
mask: false
agent:
  envs: 128
  minibatch: 64
  entropy: 0.005
  optimiser: adam
  learning_rate: 0.001
  gamma: 0.99
  gae_lambda: 0.95
validation:
  games: 50  # without a mask, many games run to the turn cap
