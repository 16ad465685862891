defaults:
  - env: contest
  - _self_

port: 8000       # 0 takes any free port
ckpt: []         # checkpoints or run folders to offer
players: []      # other players to offer; the first one named is the default
code: []         # files that hold a checkpoint's own network or observation
replay: null     # a folder that evaluate or duel wrote with out=
seed: null       # null deals different maps every time
extra_shot: false  # a hit earns another shot
placer: []       # placers to offer; the first one hides the computer's fleet
terminal: false  # play in the terminal instead of the browser
gif: null        # write one game to this file and exit
game: null       # which game the GIF shows
overwrite: false
