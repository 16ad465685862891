# @package _global_
# About a minute on two cores.
steps: 300_000
validation:
  times: 4
