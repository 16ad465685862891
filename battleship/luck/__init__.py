"""Taking the luck out of a game's score."""
