# @package _global_
# The recipe of pretrained/best: it sees the posterior, and imitates the champion without search.
defaults:
  - override /agent: distill
  - override /network: span-only
  - override /obs: belief

steps: 600_000
network:
  channels: 24
  layers: 3
validation:
  times: 2
