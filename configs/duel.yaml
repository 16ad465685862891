# Let players take turns to fire at each other's fleets, until one has sunk the other's.
#
# Three or more play a round robin. A class with a method place() hides its own fleet.
# Examples:
#   battleship duel 'players=[champion,density]' games=1000 out=cup
#   battleship duel 'players=[natural,parity,hunt_target]' env=natural extra_shot=true
#   battleship duel ckpt=pretrained/ppo players=my_bot.py:MyBot
#   battleship duel 'players=[adaptive,champion-fast]' 'placer=[uniform,edges]' series=50

defaults:
  - arena
  - env: contest  # the rules; natural has ships of 3, 2 and 1 that never touch
  - _self_

extra_shot: false  # a hit earns another shot, unless it is a repeat
plot: null  # a PNG file for the mean turns in each game of a series
