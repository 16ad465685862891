defaults:
  - env: null    # the rules to score under; by default each run's own
  - _self_

folder: null     # the sweep folder; it may also be given bare
games: 2000      # fresh maps for each run
checkpoint: best # or last
seed: 0
reference: null  # a group's label; by default the first group
labels: []       # new names for the groups, each as OLD:NEW
columns: []      # by default all
out: null        # by default report/ in the sweep folder
workers: null    # by default one for each core
code: []         # the files or modules of the runs' own parts
adjust: true     # take the luck out of the scores
baselines: [hunt_target, density]
