# @package _global_
# POPGym's BattleshipHard, with the recipe of popgym-easy.
defaults:
  - popgym-easy
  - override /env: popgym-hard
  - _self_

steps: 2_500_000
max_turns: 144
