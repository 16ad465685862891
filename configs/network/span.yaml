name: span    # attention over straight runs of cells
channels: 16
layers: 2
heads: 1      # for each of the lengths 2, 3, 4 and 5
local: 12     # channels of a last layer that sees neighbours and a checkerboard; 0 for none
