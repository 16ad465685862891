# @package _global_
# The recipe of pretrained/rl-belief: give it init=<the last.safetensors of a beyond-greedy run>.
defaults: [beyond-greedy, _self_]

steps: 300_000
agent:
  envs: 128
  minibatch: 512
  learning_rate: 0.004
  entropy: 0.01
