# Generate a map file in the contest's format.
#
# The same seed gives the same file.
# Examples:
#   battleship maps count=1000 seed=11 out=fresh.json
#   battleship maps placer=people out=people.json
#   battleship maps env.placement=uniform env.touching=false out=apart.json
defaults:
  - env: contest # the rules; change single ones with env.width=8, env.fleet=[4,3,2] and so on
  - _self_

count: 1000 # how many maps
seed: 0 # each seed gives other maps
# Who hides the ships: sequential, uniform, edges, people, a saved placer or FILE.py:FUNCTION.
# null is the rules' own placement.
placer: null
out: null # the file to write
overwrite: false # true replaces that file if it exists
