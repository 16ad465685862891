defaults:
  - _self_
  - network: span
  - reward: shaped
  - obs: deduced
  - env: contest
  - agent: ppo
  - experiment: null

steps: 1_000_000    # shots, over all envs
seed: 0
actions: cell       # cell: any cell; xy: x and y chosen apart; window: inside a moving 3x3 window
mask: true          # rule out cells already fired at
symmetry: false     # at play time, average over the board's symmetries
frozen_map: false   # train on one map only
reveal: false       # show the ships at first, and less of them as the agent improves
expected_hits: false  # pay the posterior's chance of a hit, and not the hit: the same mean, less noise
curriculum: []      # easier games first: {width, height, fleet, share of the steps}
validation:
  games: 1000       # fixed maps, from a stream that training never sees
  times: 8          # evenly spaced over the run
init: null          # start from this checkpoint's weights
out: null           # the run folder; by default a new one under runs/
device: auto        # cuda if there is one, else cpu
threads: null       # torch threads; by default 1, which suits a small network
save_seconds: 20    # how often last.safetensors and the resume state are written
