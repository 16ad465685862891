# The small game of the natural player: three ships that never touch.
defaults: [contest, _self_]

fleet: [3, 2, 1]
touching: false
