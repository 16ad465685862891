# The score itself, and no hint.
defaults: [hits, _self_]

hit: 0.0
