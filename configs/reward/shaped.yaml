# A shot earns the turns that it saves against a strong player's par, with the luck taken out.
defaults: [hits, _self_]

potential: 1.0
luck_free: true

when:
  no_value: {potential: 0.0}
  other_odds: {luck_free: false}  # the rules' odds would teach the wrong habits
