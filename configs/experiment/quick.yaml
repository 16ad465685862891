# @package _global_
# About a minute on two cores.
steps: 128_000
validation:
  times: 1
