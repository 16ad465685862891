# Each cell with its four neighbours, and its colour on a checkerboard.
name: local
channels: 24  # the width of each layer
spans: 0      # span layers before that
