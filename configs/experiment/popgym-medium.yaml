# @package _global_
# POPGym's BattleshipMedium, with the recipe of popgym-easy.
defaults:
  - popgym-easy
  - override /env: popgym-medium
  - _self_

steps: 5_000_000
max_turns: 100
network:
  width: 256
agent:
  entropy: 0.07
