# @package _global_
# The recipe of pretrained/dqn: DQN's settings, on the span layers alone.
defaults:
  - override /agent: dqn
  - override /network: span-only

steps: 1_000_000
