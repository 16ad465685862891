# The score itself, and no hint.
defaults: [shaped, _self_]

hit: 0.0
