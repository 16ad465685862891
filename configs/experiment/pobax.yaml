# @package _global_
# pobax's Battleship, with the recipe of popgym-easy. It has a mask, and so needs no cap.
defaults:
  - popgym-easy
  - override /env: pobax
  - _self_

steps: 6_000_000
mask: true
max_turns: null
agent:
  envs: 128
  rollout: 32
  weight_decay: 0.03
  gamma: 0.5
  entropy: 0.02  # the mask keeps it trying new cells
