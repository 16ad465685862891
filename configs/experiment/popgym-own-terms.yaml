# @package _global_
# POPGym's BattleshipEasy as its authors play it: the column and the row are seen and chosen apart.
# The log's train/return is POPGym's return, of a policy that samples.
defaults:
  - popgym-easy
  - override /obs: last-xy
  - _self_

steps: 3_000_000
actions: xy
network:
  width: 128
reward:
  turn: -0.019230769230769232  # -1 / the 52 cells of water
  hit: 0.10256410256410256     # with that, 1 / the 12 cells of ships
agent:
  learning_rate: 0.005
  entropy: 0.003  # it is scored as it samples
