defaults:
  - arena
  - env: contest
  - _self_

out: null
overwrite: false
reference: density
draw: false
explain: false
adjust: false
