# @package _global_
# An agent that sees only its last shot. The settings for a memory follow; see agent/ppo.yaml.
defaults:
  - override /obs: last
  - override /network: gru
