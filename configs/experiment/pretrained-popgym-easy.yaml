# @package _global_
# The recipe of pretrained/popgym-easy: the memory that scores best.
defaults:
  - popgym-easy
  - override /network: sum
  - _self_

network:
  width: 320
