# Group the runs in a folder by their settings, and compare the groups on the same fresh maps.
#
# It writes report.md, table.tex, CSV files, and the learning curves as PNG, PDF and SVG.
# Examples:
#   battleship train -m seed=0,1,2 network=span,cnn out=sweeps/network
#   battleship report sweeps/network reference=cnn games=5000
#   battleship report sweeps/network 'env=[small,contest]' 'columns=[mean,difference]'

defaults:
  - env: null    # the rules to score under, or a [list] for a table each; by default each run's own
  - _self_

folder: null     # the folder that holds the runs; it may also be given without folder=
games: 2000      # fresh maps for each run; a checkpoint's scores are cached
checkpoint: best # or last, which no luck in validation has chosen
adjust: true     # take the luck out of the scores
seed: 0          # chooses the maps
baselines: [hunt_target, density]  # players to show beside the groups
reference: null  # the group or baseline that the groups are compared with; by default the first
labels: []       # new names for rows, each as OLD:NEW; or a name for each group, in order
# Some of runs, mean, score, worst, iqm, seeds, seed_sd, maps, difference, better, return and
# unfinished. By default table.tex has those that fit a page, and the other tables have all figures.
columns: []
code: []         # the files or modules of the runs' own networks and observations
out: null        # where the files go; by default report/ in the folder
overwrite: false # replace files that were edited, or that no report wrote
workers: null    # processes; by default one for each core
