"""One file for each command: its keys, its function and its command line."""
