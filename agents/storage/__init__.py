"""Checkpoints, resume states and run folders."""
