# Play, watch and replay games in the browser or the terminal.
#
# It serves a page on 127.0.0.1 where you can play, watch two players, replay an evaluation, or get
# advice for a game on a real table.
#
# Examples:
#   battleship play
#   battleship play ckpt=runs/my-run players=[my_bot.py:MyBot]
#   battleship play replay=scores
#   battleship play terminal=true players=[natural] env=natural
#   battleship play env=sea-battle extra_shot=true
#   battleship play gif=game.gif players=[champion] game=7

defaults:
  # The rules, such as hasbro or sea-battle. Change single ones with env.width=8,
  # env.fleet=[4,3,2] and so on, or choose them on the page.
  - env: contest
  - _self_

port: 8000         # the page's port; 0 takes any free one
ckpt: []           # checkpoints or run folders to offer
# Other players to offer, such as my_bot.py:MyBot. The first checkpoint or player named is the
# default, or else champion.
players: []
code: []           # the files that hold a checkpoint's own network or observation
replay: null       # a folder that evaluate or duel wrote with out=; its rules replace env
seed: null         # a number repeats the hidden maps and the random fleets
extra_shot: false  # a hit earns another shot; on the page, this sets the checkbox
# How the computer hides its fleet: people, edges, a saved placer or FILE.py:FUNCTION. The page
# offers them all, and the first is the default.
placer: []
terminal: false    # play one game in the terminal instead
gif: null          # write one game to this GIF file instead
# The GIF's game: a map's number in Watch, or with replay= a game's number. null takes map 1, or
# the player's worst game.
game: null
overwrite: false   # let the GIF replace an existing file
