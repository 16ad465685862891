# @package _global_
# About two minutes on two cores.
steps: 300_000
validation:
  times: 4
