# @package _global_
# The recipe of pretrained/rl-long: the default one, for longer and with a larger network.
steps: 4_500_000
network:
  channels: 24
  near: 3
agent:
  envs: 256
  minibatch: 512
  learning_rate: 0.006
  weight_decay: 0.02
  gae_lambda: 0.8
  entropy: 0.02
validation:
  times: 6
