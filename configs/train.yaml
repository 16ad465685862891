defaults:
  - _self_
  - network: span
  - reward: shaped
  - obs: deduced
  - env: contest
  - agent: ppo
  - experiment: null
  - override hydra/launcher: joblib

steps: 340_000      # shots, over all envs
seed: 0
actions: cell       # cell: any cell; xy: x and y chosen apart; window: inside a moving 3x3 window
mask: true          # rule out cells already fired at
max_turns: null     # end a game after so many turns; it matters without a mask
symmetry: false     # at play time, average over the board's symmetries
frozen_map: false   # train on one map only
reveal: false       # show the ships at first, and less of them as the agent improves
expected_hits: false  # pay the posterior's chance of a hit, and not the hit: the same mean, less noise
maps: null          # train on this map file, and not on fresh random maps
placer: null        # what deals the maps: edges, people, a saved placer or your own function
self_play: null     # a placer that learns against the agent; see experiment=self-play
curriculum: []      # easier games first: {width, height, fleet, share of the steps}
validation:
  games: 300        # fixed maps, from a stream that training never sees
  times: 5          # evenly spaced over the run
  adjust: true      # take the luck out of the scores that choose `best`
init: null          # start from this checkpoint's weights
code: []            # files with the own parts of a resumed run, or of a teacher
out: null           # the run folder; by default a new one under runs/
device: auto        # cuda if there is one, else cpu
threads: null       # torch threads; by default 1, which suits a small network
save_seconds: 20    # how often last.safetensors and the resume state are written
