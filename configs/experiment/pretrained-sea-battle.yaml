# @package _global_
# The recipe of pretrained/sea-battle: PPO on the posterior's planes, with no teacher.
defaults:
  - override /env: sea-battle
  - override /network: local
  - override /obs: odds
  - override /reward: hits

steps: 250_000
agent:
  gae_lambda: 0.5
  minibatch: 256
  optimiser: soap
  learning_rate: 0.01
  gamma: 0.8
  entropy: 0.0
validation:
  times: 2
  adjust: false  # this board is too crowded for that
