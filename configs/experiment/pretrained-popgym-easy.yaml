# @package _global_
# The recipe of pretrained/popgym-easy: the cheapest memory, and a short run.
defaults:
  - popgym-easy
  - override /network: sum
  - _self_

steps: 3_500_000
