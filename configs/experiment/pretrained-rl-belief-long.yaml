# @package _global_
# The recipe of pretrained/rl-belief-long: beyond-greedy for longer, with span layers to see further.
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
