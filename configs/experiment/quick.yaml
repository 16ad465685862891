# @package _global_
# About a minute on two cores.
steps: 96_000
validation:
  times: 1
