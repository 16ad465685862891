# @package _global_
# The recipe of pretrained/dqn: the default DQN, with the best of five seeds.
defaults:
  - override /agent: dqn

seed: 52
