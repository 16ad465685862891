# @package _global_
steps: 700_000  # it has no critic's phase, and needs more of them than PPO
agent:
  name: dqn
  envs: 128              # games played side by side
  buffer: 20_000         # steps kept for replay
  warmup: 2048           # steps in the buffer before learning; random ones at the start of a run
  replay_ratio: 0.25     # samples replayed for each new step
  minibatch: 64
  optimiser: soapw       # or adamw; soap and adam have no weight decay
  weight_decay: 0.03
  max_precond_dim: 160   # soap rotates the sides of a weight matrix up to this length
  learning_rate: 0.02    # the peak; it falls in a line to 0
  max_grad_norm: 1.0
  gamma: 0.3             # a short horizon: the next hit matters most
  n_step: 2              # real rewards before the target network takes over
  double: true           # the online network picks the next cell, the target values it
  dueling: true          # Q is a value plus an advantage
  target_every: 50       # updates between copies to the target network
  epsilon_start: 0.3     # the chance of a random shot, drawn for each env
  epsilon_end: 0.02
  epsilon_share: 0.3     # the share of the run over which epsilon falls
  occupancy_weight: 100  # the loss for guessing the hidden ships; 0 turns that head off
  occupancy_gain: 1.0    # how much of that guess's probability is added to Q
  advantage_penalty: 10  # keeps the rest of Q alike across cells, as its noise would drown the guess
