# The keys that evaluate and duel share.

ckpt: []  # a checkpoint, a run folder or pretrained/<name>; or a list of them
# A list. Each is a built-in player (scan, random, hunt_target, parity, natural, density, posterior,
# champion-fast, champion, robust, adaptive), posterior@PLACER or champion@PLACER, a checkpoint,
# FILE.py:CLASS, FILE.js:CLASS, 'cmd:COMMAND', or sb3:MODEL.zip@OBS, whose loading runs code.
# In evaluate, null is [random,hunt_target,density].
players: null
names: []  # what to call the entrants, checkpoints first
code: []  # the files or modules of checkpoints' own networks and observations
# A map file, a folder, a pattern or a list; null deals fresh maps. In a duel, a list has one for
# each player's fleets.
maps: null
# What deals the fresh maps: sequential, uniform, edges, people, a saved placer, FILE.py:FUNCTION or
# 'cmd:COMMAND'; null is the rules' placement. With a list, evaluate scores on the maps of each, and
# a duel takes one for each player's fleets.
placer: null
games: null  # for each placer, or each pair of a duel; null is 1,000, or all that maps= holds
series: null  # one instance of each player plays so many games in a row
# For the players and the fresh maps. null is 0, except that the draw, and a duel with an entrant of
# your own, take a fresh seed and print it.
seed: null
symmetry: null  # average networks over the board's symmetries; null is each checkpoint's setting
max_turns: null  # where a game is stopped; null is ten times the cells
timeout: 5  # seconds for a move of your own class or program; start-up has 30 more
game_timeout: null  # seconds for a player's whole game
illegal: forfeit  # or waste: a move that is no cell then costs a turn, and not the game
workers: null  # processes; null uses all cores. The results don't depend on it
backend: local  # or ray, for the cluster at RAY_ADDRESS
out: null  # a folder for the results, which also lets an interrupted run go on
overwrite: false  # replace earlier results, and play your own players' interrupted games again
resume: false  # keep your own players' games of an interrupted run: they haven't changed since
