# @package _global_
# The recipe of pretrained/robust: self-play, for longer.
defaults:
  - occupancy
  - self-play
  - override /network: span-only
  - _self_

steps: 3_000_000
