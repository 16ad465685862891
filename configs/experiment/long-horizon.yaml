# @package _global_
# Can PPO alone pass greedy play? A horizon of about 30 turns, and rewards without the luck of a hit.
defaults:
  - override /network: span-only

init: pretrained/ppo
steps: 2_000_000
expected_hits: true
network:
  layers: 3
agent:
  critic_phase: null
  optimiser: soap
  occupancy_weight: 100
  envs: 256
  rollout: 16
  epochs: 0.5
  minibatch: 256
  learning_rate: 0.003
  gamma: 0.97
  gae_lambda: 0.7
  value_weight: 0.1
validation:
  times: 2
