# Score players on the same maps, and print one table.
#
# Nothing is written without out=. A list of rules, as in env=[small,contest], scores under each.
# Examples:
#   battleship evaluate ckpt=pretrained/ppo maps=testRuns/run1.json out=results
#   battleship evaluate 'players=[my_bot.py:MyBot,parity]' explain=true
#   battleship evaluate 'players=[robust,adaptive]' placer=people series=50
#   battleship evaluate 'players=[cmd:node bot.js,density]' 'maps=testRuns/run*.json' draw=true

defaults:
  - arena
  - env: contest  # the rules; change single ones with env.sinks=named and so on
  - _self_

reference: density  # the player that differences are taken from, or null
adjust: false  # add luck-adjusted means, and take the differences from them
explain: false  # grade each shot, and show where a player's turns go
draw: false  # roll a die to pick one of the map files, and name the winner
