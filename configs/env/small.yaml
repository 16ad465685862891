# A board that trains in seconds.
defaults: [contest, _self_]

width: 6
height: 6
fleet: [4, 3, 2]
