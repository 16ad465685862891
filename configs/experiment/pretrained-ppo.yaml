# @package _global_
# The recipe of pretrained/ppo: deduced planes, no posterior input, no teacher.
defaults:
  - occupancy
  - override /network: span-only
  - _self_

steps: 3_000_000
network:
  layers: 3
agent:
  optimiser: soap
  occupancy_weight: 100
  envs: 256
  minibatch: 128
  learning_rate: 0.015
validation:
  times: 10
