# @package _global_
# The raw planes, with the ships left and the life left as inputs.
defaults:
  - override /obs: ships
