# @package _global_
# pobax's Battleship as its authors play it: -1 a shot and 100 for the last, with no discount.
defaults:
  - pobax
  - override /network: sum
  - _self_

steps: 7_000_000
reward:
  hit: 0.0
  win: 101.0  # with the turn's -1
agent:
  envs: 64
  rollout: 128  # whole games: in short rollouts, all games are at the same stage
  learning_rate: 0.004
  weight_decay: 0.005
  gamma: 1.0
  gae_lambda: 0.8
  entropy: 0.005
  value_weight: 0.02  # returns near 100 would otherwise drown the policy's loss
