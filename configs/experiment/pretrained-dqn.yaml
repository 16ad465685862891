# @package _global_
# The recipe of pretrained/dqn: the default DQN, for longer.
defaults:
  - override /agent: dqn

steps: 1_000_000
agent:
  minibatch: 256
  learning_rate: 0.008
  gamma: 0.8
  temperature: 0.04
  target_every: 8
  epsilon_share: 0.02
validation:
  times: 4
