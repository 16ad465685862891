# The keys that evaluate and duel share.
ckpt: []
players: null
names: []        # for the entrants, checkpoints first
code: []         # the files or modules of checkpoints' own parts
seed: null       # null is 0, except that the draw then rolls freshly
symmetry: null   # null keeps each checkpoint's own setting
max_turns: null  # null is ten times the cells
timeout: 5       # seconds for a move of a user's strategy
game_timeout: null  # seconds for a player's whole game
illegal: forfeit # or waste: a move that is no cell costs a turn, and not the game
workers: null    # null uses all cores
backend: local   # or ray
maps: null       # files; null deals fresh maps
placer: null     # what deals those; null is the rules' placement
games: null      # how many; null is 1,000
series: null     # one instance of a player plays so many games in a row
out: null        # a folder for the results
overwrite: false
