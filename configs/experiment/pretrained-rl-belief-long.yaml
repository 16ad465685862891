# @package _global_
# The recipe of pretrained/rl-belief-long: more of what made pretrained/rl-belief.
defaults: [pretrained-rl-belief, _self_]

init: pretrained/rl-belief
steps: 2_000_000
