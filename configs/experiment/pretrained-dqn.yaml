# @package _global_
# The recipe of pretrained/dqn: DQN's defaults. A third layer and twice the steps gain nothing.
defaults:
  - override /agent: dqn
  - override /network: span-only

steps: 1_000_000
