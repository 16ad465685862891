# The rules behind most published figures.
defaults: [contest, _self_]

sinks: named
placement: uniform
