# @package _global_
# Classic design 2: one action for each cell, on one frozen map. The run folder holds that map.
defaults: [design1, _self_]

actions: cell
frozen_map: true
reward:
  turn: -0.1
  hit: 0.5
  repeat: -0.2
  proximal: 0.5
  win: 100.0
  win_per_turn: false
