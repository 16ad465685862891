# @package _global_
# The recipe of pretrained/dqn: the default DQN run. A third layer and twice the steps gain nothing.
defaults:
  - override /agent: dqn
