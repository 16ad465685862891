# @package _global_
# About two minutes on two cores.
steps: 500_000
validation:
  times: 4
