# @package _global_
# About a minute on two cores.
steps: 200_000
validation:
  times: 2
