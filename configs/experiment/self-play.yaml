# @package _global_
# A placer learns to hide ships from the agent, while the agent learns to find them.
self_play:
  games: 200   # between two steps of the placer
  rate: 0.3    # at first; it falls in a line to 0
  decay: 0.05  # pulls the placer towards even weights
  bias: 0.0    # how far a placement may differ from its mirror images
