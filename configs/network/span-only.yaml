# The span layers alone, which treat mirror images alike.
defaults: [span, _self_]

local: 0
