# Write a player's games as a Minari dataset, for offline RL and imitation.
#
# The maps come from a stream that neither training nor scoring uses. Ctrl-C or a full disk leaves
# a dataset of the games written so far.
# Examples:
#   battleship record player=champion games=1000 out=datasets/champion-v0
#   battleship record player=runs/first obs=raw reward=shaped out=datasets/first-v0

defaults:
  - env: contest  # the rules
  - obs: deduced  # the observation, as in training
  - reward: hits  # the reward, as in training
  - _self_

player: null   # anything that evaluate takes, a checkpoint too
out: null      # a new folder, whose name ends in a version such as -v0
games: 1000    # how many to record
seed: 0        # for the maps and the player
placer: null   # what deals the maps; by default the rules' own placement
code: []       # the files or modules of a checkpoint's own parts
timeout: 5     # seconds that your own player may take for a move
workers: null  # processes; by default one for each core
