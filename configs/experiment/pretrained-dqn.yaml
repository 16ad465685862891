# @package _global_
# The recipe of pretrained/dqn: plain DQN beside the occupancy head, on the span layers alone.
defaults:
  - override /agent: dqn
  - override /network: span-only
  - override /reward: hits

steps: 1_000_000
agent:
  buffer: 20_000
  replay_ratio: 0.25
  minibatch: 64
  optimiser: soap
  learning_rate: 0.02
  gamma: 0.3
  n_step: 2
  munchausen: 0
  temperature: 0
  huber: 1.0
  double: true
  centre: mean
  target_every: 50
  epsilon_end: 0.02
  epsilon_share: 0.3
  occupancy_weight: 100
