# @package _global_
# The nearest recipe to that of pretrained/rl-long, which had a second phase.
steps: 3_000_000
agent:
  minibatch: 512
  learning_rate: 0.005
