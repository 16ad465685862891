# @package _global_
# POPGym's BattleshipHard, with the recipe of popgym-easy.
defaults:
  - popgym-easy
  - override /env: popgym-hard
  - _self_

max_turns: 144
network:
  width: 320
agent:
  entropy: 0.05
