"""Hydra's side of the kit: from the words that a user types to plain data."""
