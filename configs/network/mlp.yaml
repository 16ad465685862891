# Dense layers; fits one board size only.
name: mlp
channels: 128  # the width of each layer
layers: 2     # how many there are
