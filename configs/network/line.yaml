# Filters of length 9 along rows and columns.
name: line
channels: 32  # the width of each layer
layers: 2     # how many there are
