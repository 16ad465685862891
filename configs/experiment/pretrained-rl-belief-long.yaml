# @package _global_
# The nearest recipe to that of pretrained/rl-belief-long, whose own no longer exists.
defaults: [beyond-greedy, _self_]

steps: 5_000_000
network:
  spans: 2
agent:
  envs: 128
  minibatch: 512
  learning_rate: 0.005
  entropy: 0.015
validation:
  games: 1000
  times: 10
