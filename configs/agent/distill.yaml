# @package _global_
# Distillation: imitate a teacher. The keys that it shares with PPO are described in ppo.yaml.
defaults:
  - override /reward: hits  # the value head alone learns from it, so that PPO can continue

steps: 340_000
agent:
  name: distill
  teacher: champion-fast  # any player with a heatmap: posterior, champion, a checkpoint...
  sharpness: 20.0         # the student imitates chances in proportion to score ** sharpness
  envs: 128
  rollout: 8
  epochs: 0.5
  minibatch: 64
  optimiser: soap
  weight_decay: 0.03
  max_precond_dim: 160
  learning_rate: 0.02
  max_grad_norm: 1.0
  gamma: 0.5
  gae_lambda: 0.5
  value_weight: 0.5
  occupancy_weight: 0.0
  occupancy_gain: 4.0
