defaults:
  - arena
  - env: contest
  - _self_

games: 1000
extra_shot: false
