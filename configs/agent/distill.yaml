name: distill
teacher: champion-fast # any player with a heatmap: posterior, champion, a checkpoint...
sharpness: 20.0        # the student imitates chances in proportion to score ** sharpness
envs: 128              # games played side by side, by the student
rollout: 8             # steps of each game between updates
epochs: 0.5
minibatch: 64
optimiser: soap        # or adam; soapw and adamw add weight decay
weight_decay: 0.03
max_precond_dim: 160   # soap rotates the sides of a weight matrix up to this length
learning_rate: 0.02    # the peak; it falls in a line to 0
max_grad_norm: 1.0
gamma: 0.5             # the value head learns too, so that PPO can continue from here
gae_lambda: 0.5
value_weight: 0.5
occupancy_weight: 0.0  # the loss for guessing the hidden ships; 0 turns that head off
occupancy_gain: 4.0    # how much of that guess's logit is added to the policy's
