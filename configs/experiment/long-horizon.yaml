# @package _global_
# Can PPO pass greedy play with no potential?
# It has a horizon of about 30 turns, and is paid the chance of a hit.
defaults:
  - override /network: span-only
  - override /reward: hits

init: pretrained/ppo
steps: 2_000_000
reward:
  luck_free: true
network:
  layers: 3
agent:
  optimiser: soap
  occupancy_weight: 100
  envs: 256
  rollout: 16
  epochs: 0.5
  minibatch: 256
  learning_rate: 0.003
  gamma: 0.97
  gae_lambda: 0.7
  entropy: 0.005
  value_weight: 0.1
validation:
  times: 2
