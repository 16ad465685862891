# @package _global_
# About a minute on two cores.
steps: 90_000
agent:
  envs: 64
  learning_rate: 0.016
  entropy: 0.008
validation:
  times: 2
