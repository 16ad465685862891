name: cnn     # plain 3x3 layers
channels: 24
layers: 4
