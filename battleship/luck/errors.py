"""The error that callers catch to fall back on plain scores."""

from battleship.support.errors import BattleshipError


class Unavailable(BattleshipError):
    """The luck cannot be taken out under these rules. The message says why."""
