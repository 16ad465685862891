# @package _global_
# Design 1 with the proximal term as its author describes it: paid next to hits only.
defaults: [design1, _self_]

reward:
  near: hits
