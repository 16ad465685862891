# The board of POPGym's BattleshipHard.
defaults: [contest, _self_]

width: 12
height: 12
fleet: [4, 3, 3, 2]
sinks: silent
