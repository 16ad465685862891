# @package _global_
# The recipe of pretrained/robust: self-play, for longer.
defaults:
  - self-play
  - _self_

steps: 3_000_000
