# @package _global_
# Classic design 3: the agent sees and fires inside a 3x3 window that travels over the board.
defaults:
  - override /network: mlp
  - override /obs: raw

steps: 800_000
actions: window
agent:
  critic_phase: null
  epochs: 1
  optimiser: adam
  learning_rate: 0.003
  gamma: 0.5
  gae_lambda: 0.5
  occupancy_weight: 0
