# @package _global_
# About a minute on two cores.
steps: 92_000
agent:
  learning_rate: 0.016
validation:
  times: 1
