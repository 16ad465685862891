"""A training run. run.py reads from top to bottom, and the other files are its pieces."""
