"""Taking the luck out of a game's score. docs/luck.md has the method."""

from battleship.game.histories import Histories
from battleship.luck.adjusting import Grades, adjusted_turns, grade_shots
from battleship.luck.chances import Unavailable, hit_chances
from battleship.luck.learner import Learner, sum_errors
from battleship.luck.store import seconds_to_learn, value_for
from battleship.luck.value import Outlook, Tracker, Value
from battleship.support.seeds import random_state

__all__ = [
    "Grades",
    "Histories",
    "Learner",
    "Outlook",
    "Tracker",
    "Unavailable",
    "Value",
    "adjusted_turns",
    "grade_shots",
    "hit_chances",
    "random_state",
    "seconds_to_learn",
    "sum_errors",
    "value_for",
]
