defaults:
  - arena
  - env: contest
  - _self_

extra_shot: false
plot: null  # a PNG file for the turns by game of a series
