# @package _global_
# The recipe of pretrained/ppo-raw: the raw planes alone.
defaults:
  - pretrained-ppo
  - override /obs: raw
  - _self_

steps: 1_500_000
validation:
  times: 4
