"""What people call cells and ships. D5 is (3, 4): letters are x, and rows count from 1."""

import re
from string import ascii_uppercase

from battleship.game.rules import CONTEST_FLEET, Result, Rules, Shot
from battleship.support.errors import BattleshipError

_CLASSIC_SHIPS = ("carrier", "battleship", "cruiser", "submarine", "destroyer")
SINKS_IN_WORDS = {
    "anonymous": "a sink names no ship",
    "named": "a sink names its ship",
    "hits": "every hit names its ship",
    "silent": "a sink is not announced",
}

_LETTERED = re.compile(r"([a-z])\s*,?\s*(\d{1,4})", re.ASCII | re.IGNORECASE)
_NUMBERED = re.compile(r"\(?\s*(-?\d{1,4})(?:\s*,\s*|\s+)(-?\d{1,4})\s*\)?", re.ASCII)


def cell_name(x: int, y: int) -> str:
    """The name that a person would call out, such as D5."""
    return f"{ascii_uppercase[x]}{y + 1}"


def parse_cell(text: str, rules: Rules) -> tuple[int, int]:
    """Read `d5`, `D5`, `3,4` or `3 4`, which are all the same cell."""
    text = text.strip()
    if match := _LETTERED.fullmatch(text):
        x, y = ascii_uppercase.index(match[1].upper()), int(match[2]) - 1
    elif match := _NUMBERED.fullmatch(text):
        x, y = int(match[1]), int(match[2])
    else:
        raise BattleshipError(f"{text[:30]!r} is not a cell. Type d5, or 3,4 or 3 4 for (x, y).")
    right, top = rules.width - 1, rules.height - 1
    if not (0 <= x <= right and 0 <= y <= top):
        raise BattleshipError(
            f"{text[:30]!r} is off the board, which runs from A1 to {cell_name(right, top)}, "
            f"or 0,0 to {right},{top}."
        )
    return x, y


def ship_letters(rules: Rules) -> str:
    """Each ship's mark. The cruiser is R, because in small print c looks like the carrier's C."""
    return "CBRSD" if rules.fleet == CONTEST_FLEET else rules.symbols


def ship_names(rules: Rules) -> list[str]:
    """A name for each ship of the fleet, fit for the middle of a sentence."""
    if rules.fleet == CONTEST_FLEET:
        return [f"the {name}" for name in _CLASSIC_SHIPS]
    return [f"ship {s} ({n})" for s, n in zip(rules.symbols, rules.fleet, strict=True)]


def describe_rules(rules: Rules) -> str:
    """Such as `10x10, ships 3 2 1, no touching, a sink names no ship`."""
    spacing = "" if rules.touching else "no touching, "
    fleet = " ".join(map(str, rules.fleet))
    return f"{rules.width}x{rules.height}, ships {fleet}, {spacing}{SINKS_IN_WORDS[rules.sinks]}"


def describe_shot(shot: Shot, rules: Rules) -> str:
    """Such as `D5, hit`, `D5, hit the cruiser` or `D6, sank a ship`."""
    ship = None if shot.sunk is None else ship_names(rules)[shot.sunk]
    if shot.result == Result.SINK:
        return f"{cell_name(shot.x, shot.y)}, sank {ship or 'a ship'}"
    return f"{cell_name(shot.x, shot.y)}, {shot.result.name.lower()} {ship or ''}".rstrip()


def describe_percent(percent: float) -> str:
    """A whole number, which is 0 or 100 only for a certainty."""
    if 0 < percent < 1:
        return "<1"
    return ">99" if 99 < percent < 100 else f"{percent:.0f}"


def in_words(message: str, rules: Rules) -> str:
    """Turn each `(x, y)` and `ship <index>` in a message from the posterior into its name."""
    message = re.sub(r"\((\d+), (\d+)\)", lambda m: cell_name(int(m[1]), int(m[2])), message)
    return re.sub(
        r"(?:\bship |(?<=ship than ))(\d+)", lambda m: ship_names(rules)[int(m[1])], message
    )
