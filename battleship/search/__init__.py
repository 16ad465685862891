"""How the scoring players choose a shot: hunting on lattices, and search in the endgame."""
