"""Inference and search: what the shots so far say about where the ships are."""

from battleship.belief.inference import Belief, ImpossibleHistory, posterior

__all__ = ["Belief", "ImpossibleHistory", "posterior"]
