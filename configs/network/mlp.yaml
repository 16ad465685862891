name: mlp     # dense layers; fits one board size only
channels: 128
layers: 2
