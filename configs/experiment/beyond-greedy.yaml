# @package _global_
# The default recipe, for an agent that is shown each cell's odds.
defaults:
  - override /network: local
  - override /obs: odds

steps: 250_000
agent:
  minibatch: 256
  learning_rate: 0.01
  entropy: 0.008
validation:
  times: 4
