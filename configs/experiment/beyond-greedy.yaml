# @package _global_
# The default recipe, for an agent that is shown each cell's odds.
defaults:
  - override /network: local
  - override /obs: odds

steps: 250_000
agent:
  learning_rate: 0.01
validation:
  times: 4
