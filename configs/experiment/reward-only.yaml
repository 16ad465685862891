# @package _global_
# Reinforcement learning alone: no occupancy head, so no map's ships are ever a label.
steps: 900_000
agent:
  occupancy_weight: 0
  gamma: 0.3
  epochs: 1
  minibatch: 256
  critic_phase:
    rate_factor: 0.25
