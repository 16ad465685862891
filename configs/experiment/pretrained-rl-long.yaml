# @package _global_
# The recipe of pretrained/rl-long.
steps: 3_000_000
