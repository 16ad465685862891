# Plain 3x3 layers.
name: cnn
channels: 24  # the width of each layer
layers: 4     # how many there are
