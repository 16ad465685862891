defaults:
  - arena
  - env: contest
  - _self_

maps: null   # null uses the built-in maps
games: null  # how many of those; null is 1,000
out: null
overwrite: false
reference: density
draw: false
explain: false
adjust: false
