# @package _global_
# The default recipe, for longer. The reward is its only teacher.
steps: 700_000
