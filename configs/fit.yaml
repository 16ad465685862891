defaults:
  - env: contest
  - _self_

maps: []
out: null
overwrite: false
