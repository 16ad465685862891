defaults:
  - arena
  - env: contest
  - _self_

reference: density
draw: false
explain: false
adjust: false
