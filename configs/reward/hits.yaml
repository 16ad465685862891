# A game returns its ship cells minus its turns, so the return ranks players as the score does.
turn: -1.0            # each shot
hit: 1.0              # a first hit on a ship's cell
sink: 0.0             # an announced sink
repeat: 0.0           # a shot at a cell already fired at
proximal: 0.0         # on a fresh shot, for each of its 8 neighbours that counts
win: 0.0              # the last hit
near: hits            # which neighbours count: hits, or all shots
turn_on_repeat: true  # whether a repeat pays turn as well as repeat
win_per_turn: false   # divide win by the game's turns
potential: 0.0        # the misses still to come before a shot, less those after it
luck_free: false      # pay each term's mean over the results that the shot could have had
