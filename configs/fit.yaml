# Fit a placer that deals like the maps in a file.
#
# It keeps only the habits that chance cannot explain, so a few maps give a placer close to uniform.
# Examples:
#   battleship fit maps=friend.json out=friend-placer.json
#   battleship evaluate players=[champion,champion@friend-placer.json] placer=friend-placer.json
defaults:
  - env: contest # the rules of the maps
  - _self_

maps: [] # a map file, a folder, a pattern or a list
out: null # the placer's JSON file; its picture goes beside it
overwrite: false # true replaces both if they exist
