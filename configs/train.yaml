# Train an agent into a new run folder.
#
# With resume=DIR it goes on with a run that was stopped, and with -m it sweeps over comma-separated
# values. A network, obs, reward or agent may be your own: FILE.py:NAME or module:NAME. Dots lead
# into a group, as in agent.gamma=0.9, and --cfg job shows every value of a run.
#
# Examples:
#   battleship train agent=ppo reward=shaped
#   battleship train agent=dqn steps=1e6 out=runs/dqn
#   battleship train network=my_net.py:MyNet network.width=64 reward=my_reward.py:near_hits
#   battleship train resume=runs/dqn
#   battleship train -m seed=0,1,2 reward=sparse,hits,shaped
defaults:
  - _self_
  - network: span     # the network's body
  - reward: shaped    # what the agent is paid
  - obs: deduced      # what it is shown
  - env: contest      # the rules; a list, such as env=[small,contest], trains on a mix
  - agent: ppo        # the learning algorithm
  - experiment: null  # a ready set of overrides
  - override hydra/launcher: joblib

steps: 230_000      # shots over all envs; an agent's file may set its own
seed: 0             # fixes the first weights, the maps and the exploration
actions: cell       # cell: any cell; xy: x and y chosen apart; window: inside a moving 3x3 window
mask: true          # rule out cells already fired at
max_turns: null     # cut a training game short after so many turns; null is ten times the cells
symmetry: false     # at play time, average over the board's symmetries
frozen_map: false   # train on one map only
reveal: false       # show the ships at first, and less of them as the agent improves
maps: null          # train on this map file, and not on fresh random maps
placer: null        # what deals the maps: edges, people, a saved placer or FILE.py:FUNCTION
self_play: null     # a placer that learns against the agent; see experiment=self-play
curriculum: []      # easier games first: {width, height, fleet, share of the steps}
validation:
  games: 300        # fixed maps, from a stream that training never sees
  times: 3          # evenly spaced over the run
  adjust: true      # take the luck out of the scores that choose `best`, where the rules allow it
init: null          # start from this checkpoint's weights
code: []            # files with the own parts of a resumed run, or of a teacher
out: null           # the run folder, which must be new or empty; null is a new one under runs/
device: auto        # cuda if there is one, else cpu
threads: null       # torch threads; null is 1, which suits a small network
save_seconds: 20    # how often last.safetensors and the resume state are written

when:
  no_mask: {mask: false}
