# @package _global_
# The recipe of pretrained/ppo-raw: the raw planes alone. Working out what sank takes more layers.
defaults:
  - pretrained-ppo
  - override /obs: raw
  - _self_

network:
  channels: 24
  layers: 5
validation:
  times: 6
