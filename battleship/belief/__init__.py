"""Inference and search: what the shots so far say about where the ships are."""

from battleship.belief.inference import Belief, ImpossibleHistory, posterior
from battleship.belief.solver import optimal_turns

__all__ = ["Belief", "ImpossibleHistory", "optimal_turns", "posterior"]
