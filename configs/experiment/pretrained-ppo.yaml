# @package _global_
# The recipe of pretrained/ppo: deduced planes, no posterior input, no teacher.
defaults:
  - override /network: span-only

steps: 3_000_000
network:
  layers: 3
agent:
  critic_phase: null
  optimiser: soap
  occupancy_weight: 100
  envs: 256
  minibatch: 128
  learning_rate: 0.015
validation:
  times: 10
