"""The one exception that stands for a user's mistake, and help with wording it."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches


class BattleshipError(ValueError):
    """Bad input. The message names the cause; the commands print it without a traceback."""


class UnknownKey(BattleshipError):
    """A config has a key that nothing takes."""

    def __init__(self, message: object, key: str = "") -> None:
        super().__init__(str(message))
        self.key = key


class ModelError(BattleshipError):
    """A `Policy` gave no scores that can be played. That ends the scoring, and not just a game."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> BattleshipError:
    """The error for a name that is not among `choices`, with the nearest one if it is a typo."""
    options = list(choices)
    near = get_close_matches(str(name), options, n=1)
    hint = f"Did you mean {near[0]}? " if near else ""
    return BattleshipError(f"Unknown {kind} '{name}'. {hint}Choose from: {', '.join(options)}.")


class BattleshipWarning(UserWarning):
    """Something that works, but may not be what was meant. The commands print it in one line."""


def warn(*messages: str) -> None:
    """Issue a `BattleshipWarning` for each message."""
    for message in messages:
        warnings.warn(message, BattleshipWarning, stacklevel=3)
