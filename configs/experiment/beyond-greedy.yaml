# @package _global_
# PPO passes greedy play: a critic that sees the posterior, and advantages without the luck.
defaults:
  - override /network: local
  - override /obs: odds

steps: 250_000
agent:
  critic_phase: null
  critic: posterior
  gae_lambda: 0.8
  envs: 64
  rollout: 16
  epochs: 1
  minibatch: 256
  learning_rate: 0.01
  optimiser: soap
  entropy: 0.03
  occupancy_weight: 0
validation:
  games: 300
  times: 4
