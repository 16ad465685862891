# @package _global_
# The default recipe, changed for an agent that sees only its last shot. Such an agent shares no
# weights between cells, so it needs more steps, larger minibatches and a lower rate.
defaults:
  - override /obs: last
  - override /network: gru

steps: 2_000_000
agent:
  envs: 256
  rollout: 16
  epochs: 1
  minibatch: 512
  max_precond_dim: 512
  learning_rate: 0.005
  occupancy_gain: 3.0
  critic_phase: null
