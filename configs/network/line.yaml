name: line    # filters of length 9 along rows and columns
channels: 32
layers: 2
