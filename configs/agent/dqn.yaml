# @package _global_
# Munchausen DQN. The keys that it shares with PPO are described in ppo.yaml.
steps: 350_000
validation:
  times: 5  # its play moves about more than PPO's, so `best` gets more to choose from
agent:
  name: dqn
  envs: 128
  buffer: 4096           # steps kept for replay
  warmup: 2048           # steps in the buffer before learning; random ones at the start of a run
  replay_ratio: 1.0      # samples replayed for each new step
  minibatch: 256
  optimiser: soapw
  weight_decay: 0.03
  max_precond_dim: 160
  learning_rate: 0.01
  max_grad_norm: 1.0
  gamma: 0.8
  n_step: 3              # real rewards before the target network takes over
  munchausen: 0.97       # how much of the action's log-probability is added to its target
  temperature: 0.04      # of the softmax of Q, in acting and in the target; 0 is the best cell alone
  huber: 0.3             # the TD error beyond which the loss grows in a line
  double: false          # the online network picks the next cell, and the target network values it
  dueling: true          # Q is a value, plus what each cell adds to it
  centre: best           # that value is of the best cell, or of the mean cell
  target_every: 8        # updates between copies to the target network
  epsilon_start: 0.3     # the chance of a random shot, drawn for each env
  epsilon_end: 0.002     # what it falls to
  epsilon_share: 0.05    # the share of the run over which it falls
  occupancy_weight: 0
  occupancy_gain: 1.0    # how much of the guess's probability is added to Q

when:
  no_value:
    steps: 400_000
  other_odds:  # a placer's habits must be learned from lucky hits, which takes many
    steps: 700_000
    agent: {envs: 256, minibatch: 256, buffer: 8192, gamma: 0.3, n_step: 1, huber: 3.0}
  no_potential:  # only the next hits say much about a shot
    agent: {gamma: 0.3}
