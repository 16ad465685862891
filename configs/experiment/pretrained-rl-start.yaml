# @package _global_
# The first half of the recipe of pretrained/rl: greedy play, from the deduced planes.
defaults:
  - override /network: local

steps: 800_000
network:
  spans: 3
agent:
  critic_phase: null
  weight_decay: 0.1
  occupancy_weight: 100
validation:
  times: 2
