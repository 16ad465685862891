# @package _global_
# The second half: give it init=<the first half's last.safetensors>. The critic alone teaches now.
defaults:
  - beyond-greedy
  - override /obs: deduced
  - _self_

steps: 250_000
network:
  spans: 3
agent:
  learning_rate: 0.002
  entropy: 0.0
