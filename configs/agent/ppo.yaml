name: ppo
envs: 128              # games played side by side
rollout: 8             # steps of each game between updates
epochs: 0.25           # passes over a rollout; a game's steps are alike, and playing is cheap
minibatch: 64
optimiser: soapw       # or adamw; soap and adam have no weight decay
weight_decay: 0.03     # it keeps units from saturating for good
max_precond_dim: 160   # soap rotates the sides of a weight matrix up to this length
learning_rate: 0.02    # the peak; it falls in a line to 0
max_grad_norm: 1.0
gamma: 0.5             # a short horizon: the next hit matters most
gae_lambda: 0.5
clip: 0.2              # how far an update may move an action's probability
entropy: 0.005         # the bonus for keeping options open
value_weight: 0.5
occupancy_weight: 400  # the loss for guessing the hidden ships; 0 turns that head off
occupancy_gain: 10.0   # how much of that guess's logit is added to the policy's
critic: network        # or posterior: a learned value of the position, in place of reward and gamma
luck_free: true        # with that critic, average each error over the results that could have come
critic_phase:          # that critic teaches the rest of a long enough run; null turns this off
  start: 120_000       # the steps before it, which learn from the reward and the occupancy head
  rate_factor: 0.4     # its own schedule's peak, as a share of learning_rate
  epochs: 1
  minibatch: 256
  rollout: 8
  gae_lambda: 0.7
  entropy: 0.008
