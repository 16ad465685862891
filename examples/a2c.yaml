# The settings of a2c.py. In a config folder of your own, this file is agent/a2c.yaml.
name: examples/a2c.py:A2C
entropy: 0.01
normalise: true  # scale each minibatch's advantages to a spread of 1
# The rest are every on-policy algorithm's; configs/agent/ppo.yaml describes them.
envs: 64
rollout: 4
epochs: 1
minibatch: 256
optimiser: soapw
learning_rate: 0.015
max_grad_norm: 1.0
gamma: 0.99
gae_lambda: 0.7
value_weight: 0.5
