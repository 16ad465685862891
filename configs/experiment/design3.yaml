# @package _global_
# Classic design 3: the agent sees and fires inside a 3x3 window that follows its shots.
defaults:
  - override /network: mlp
  - override /obs: raw

actions: window
agent:
  epochs: 1
  optimiser: adam
  learning_rate: 0.003
  gamma: 0.8
  gae_lambda: 0.8
  occupancy_weight: 0
