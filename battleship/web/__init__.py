"""Games for people: the local page, the terminal game and animated replays."""
