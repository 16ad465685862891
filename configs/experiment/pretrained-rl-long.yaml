# @package _global_
# The recipe of pretrained/rl-long: reward-only, with a longer phase for the critic.
defaults: [reward-only, _self_]

steps: 3_000_000
agent:
  critic_phase:
    start: 300_000
    rate_factor: 0.25
    minibatch: 512
