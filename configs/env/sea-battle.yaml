# The ten-ship game of phone apps, and of paper play in much of Europe.
defaults: [contest, _self_]

fleet: [4, 3, 3, 2, 2, 2, 1, 1, 1, 1]
touching: false
