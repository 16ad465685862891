# The boxed game: every hit names its ship.
defaults: [contest, _self_]

sinks: hits
