# @package _global_
# PPO as a course teaches it: a CNN, Adam and a long horizon, and a reward for hits.
defaults:
  - override /network: cnn
  - override /reward: hits

steps: 340_000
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
