# The span layers alone, which treat mirror images alike.
defaults: [span, _self_]

near: 0  # no layer sees a cell's surroundings
