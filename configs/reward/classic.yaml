# Design 1 of github.com/rshnn/battleship. Its proximal term pays for slow play.
defaults: [hits, _self_]

hit: 5.0
repeat: -10.0
proximal: 10.0
win: 1000.0
near: shots
turn_on_repeat: false
win_per_turn: true
