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
  entropy: 0.03
