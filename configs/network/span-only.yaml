# The span layers alone, which treat mirror images alike.
defaults: [span, _self_]

near: 0
