name: local   # each cell with its four neighbours, and its colour on a checkerboard
channels: 24
spans: 0      # span layers before that
