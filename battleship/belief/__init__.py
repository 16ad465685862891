"""Inference: what the shots so far say about where the ships are."""

from battleship.belief.consistency import ImpossibleHistory
from battleship.belief.inference import Belief, posterior
from battleship.belief.picture import posterior_of_picture
from battleship.belief.solver import optimal_turns

__all__ = ["Belief", "ImpossibleHistory", "optimal_turns", "posterior", "posterior_of_picture"]
