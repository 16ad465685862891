defaults:
  - env: contest
  - _self_

count: 1000
seed: 0
placer: null
out: null
overwrite: false
