# The board of POPGym's BattleshipMedium.
defaults: [contest, _self_]

fleet: [4, 3, 3, 2]
sinks: silent
