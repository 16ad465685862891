# @package _global_
# The default recipe at the budget of pretrained/rl-long, whose own recipe no longer exists.
steps: 3_000_000
agent:
  minibatch: 512
  learning_rate: 0.005
