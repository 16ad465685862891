# @package _global_
# Classic design 3: the agent sees and fires inside a 3x3 window that travels over the board.
defaults:
  - override /network: mlp
  - override /obs: raw
  - override /reward: hits

steps: 800_000
actions: window
agent:
  minibatch: 64
  entropy: 0.005
  optimiser: adam
  learning_rate: 0.003
  gamma: 0.5
  gae_lambda: 0.5
