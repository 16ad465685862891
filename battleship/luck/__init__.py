"""Taking the luck out of a game's score. docs/luck.md has the method."""

from battleship.luck.adjusting import adjusted_turns
from battleship.luck.chances import Unavailable, hit_chances
from battleship.luck.learner import Learner, sum_errors
from battleship.luck.store import seconds_to_learn, value_for
from battleship.luck.value import Outlook, Value

__all__ = [
    "Learner",
    "Outlook",
    "Unavailable",
    "Value",
    "adjusted_turns",
    "hit_chances",
    "seconds_to_learn",
    "sum_errors",
    "value_for",
]
