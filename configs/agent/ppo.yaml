# @package _global_
# Proximal policy optimisation.
agent:
  name: ppo
  envs: 128              # games played side by side
  rollout: 8             # steps of each game between updates
  epochs: 1              # passes over a rollout; a fraction learns from a random part of it
  minibatch: 128         # steps in one gradient step
  optimiser: soapw       # or adamw; soap and adam have no weight decay
  weight_decay: 0.03     # it keeps units from saturating for good
  max_precond_dim: 160   # soap rotates the sides of a weight matrix up to this length
  learning_rate: 0.01    # the peak; it falls in a line to 0
  max_grad_norm: 1.0     # longer gradients are cut to this length
  gamma: 0.99            # the discount
  gae_lambda: 0.7        # how far an advantage trusts later rewards over the value
  clip: 0.2              # how far an update may move an action's probability
  entropy: 0.015         # the bonus for keeping options open
  value_weight: 0.5      # of the value's loss
  occupancy_weight: 0    # of an auxiliary loss for guessing the hidden ships; 0 is none
  occupancy_gain: 10.0   # how much of that guess's logit is added to the policy's

when:
  no_value:  # hits teach more slowly than the potential
    steps: 460_000
  other_odds:  # a placer's habits must be learned from lucky hits, which takes many
    steps: 900_000
    agent: {envs: 256, minibatch: 256, learning_rate: 0.012}
  luck:  # a long horizon would add the luck of later shots
    agent: {gamma: 0.7, gae_lambda: 0.4}
  no_potential:  # only the next hits say much about a shot
    agent: {gamma: 0.3, gae_lambda: 0.5}
  memory:  # it shares no weights between cells
    steps: 1_000_000
    agent:
      envs: 128
      rollout: 16
      minibatch: 256
      max_precond_dim: 512
      learning_rate: 0.004
      gamma: 0.25
      gae_lambda: 0.5
      entropy: 0.02
