# @package _global_
# The recipe of pretrained/dqn: plain DQN, on the span layers alone.
defaults:
  - override /agent: dqn
  - override /network: span-only

steps: 1_000_000
agent:
  optimiser: soap
