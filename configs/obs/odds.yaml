name: odds
