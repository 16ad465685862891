# Attention over straight runs of cells, then layers that see each cell's surroundings.
name: span
channels: 16  # numbers that describe each cell
layers: 2     # of attention
heads: 1      # for each of the lengths 2, 3, 4 and 5
near: 2       # layers in which a cell hears from those within two steps, and sees a checkerboard
local: 0      # channels of one more layer, as in network=local; 0 is none
