# @package _global_
# One ship on a small board, then two on a medium one, then the real game, with one network.
curriculum:
  - {width: 5, height: 5, fleet: [3], share: 0.1}
  - {width: 7, height: 7, fleet: [4, 2], share: 0.2}
