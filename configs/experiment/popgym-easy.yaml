# @package _global_
# POPGym's BattleshipEasy: the last shot alone in view, no mask, and a turn for each cell.
# It learns from the reward alone, as the benchmark offers nothing else.
defaults:
  - override /env: popgym-easy
  - override /obs: last
  - override /network: gru
  - override /reward: hits

steps: 4_000_000
mask: false
max_turns: 64
agent:
  envs: 256
  rollout: 16
  epochs: 1
  minibatch: 1024
  optimiser: soapw
  weight_decay: 0.005
  max_precond_dim: 512
  learning_rate: 0.003
  gamma: 0.25
  gae_lambda: 0.5
  entropy: 0.05  # it keeps trying every cell; when it is scored, it plays its best
validation:
  adjust: false
