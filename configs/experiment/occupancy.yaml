# @package _global_
# A second teacher: an auxiliary head learns where the ships are, from the true maps. It reaches
# greedy play quickly, whatever the reward is, and goes no further.
defaults:
  - override /reward: hits

steps: 340_000
agent:
  occupancy_weight: 400
  envs: 128
  epochs: 0.25  # a game's steps have alike labels, and playing is cheap
  minibatch: 64
  learning_rate: 0.02
  gamma: 0.5
  gae_lambda: 0.5
  entropy: 0.005
