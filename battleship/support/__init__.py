"""Plumbing that knows nothing of Battleship: errors, files, kernels, seeds and processes."""
