# @package _global_
# PPO as a course teaches it: a CNN, Adam and a long horizon, with no head and no critic.
defaults:
  - override /network: cnn

agent:
  envs: 32
  rollout: 128
  epochs: 4
  minibatch: 512
  optimiser: adam
  learning_rate: 0.001
  max_grad_norm: 0.5
  gamma: 0.99
  gae_lambda: 0.95
  entropy: 0.01
  occupancy_weight: 0
  critic_phase: null
