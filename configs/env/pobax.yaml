# The board of pobax's Battleship.
defaults: [contest, _self_]

fleet: [5, 4, 3, 2]
sinks: silent
