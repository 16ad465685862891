width: 10              # the board's columns
height: 10             # its rows
fleet: [5, 4, 3, 3, 2] # the ships' lengths
touching: true         # false keeps ships apart, at corners too
sinks: anonymous       # or named, hits (every hit names its ship) or silent
placement: sequential  # longest ship first; or uniform over whole layouts
