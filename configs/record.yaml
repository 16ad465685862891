defaults:
  - env: contest
  - obs: deduced
  - reward: shaped
  - _self_

player: null
games: 1000
seed: 0
placer: null   # what deals the maps; by default the rules' own placement
code: []       # the files or modules of a checkpoint's own parts
timeout: 5     # seconds for a move of a user's strategy
workers: null  # null uses all cores
out: null      # the dataset's folder
