# The board of POPGym's BattleshipEasy.
defaults: [contest, _self_]

width: 8
height: 8
fleet: [4, 3, 3, 2]
sinks: silent
