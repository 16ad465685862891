# @package _global_
# About a minute on two cores.
steps: 90_000
validation:
  times: 1
