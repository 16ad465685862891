# @package _global_
# POPGym's BattleshipMedium, with the recipe of popgym-easy.
defaults:
  - popgym-easy
  - override /env: popgym-medium
  - _self_

max_turns: 100
