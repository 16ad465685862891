from battleship.arena.spec import PlayerSpec

Recipe = PlayerSpec
