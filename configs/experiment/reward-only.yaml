# @package _global_
# Reinforcement learning alone: no occupancy head, so no map's ships are ever a label.
steps: 700_000
agent:
  occupancy_weight: 0
  gamma: 0.3
  epochs: 0.5
  minibatch: 128
  critic_phase:
    start: 200_000
