"""A player that shows the board as text to any `ask(prompt) -> str`, such as a language model.

scores = battleship.evaluate({"model": TextPlayer(ask)}, games=50, illegal="waste", out="model")
"""

import re
from collections.abc import Callable
from string import ascii_lowercase

from battleship import Result, Rules

MARKS = {Result.MISS: "o", Result.HIT: "x", Result.SINK: "#"}
PROMPT = """We are playing Battleship. Ships of these lengths are hidden on the board: {fleet}.
{spacing}
. is unknown, o a miss, and x a hit. {sinks}

{board}

Where do you fire next? End your reply with one unknown cell, such as b3."""


class TextPlayer:
    def __init__(self, ask: Callable[[str], str], rules: Rules | None = None) -> None:
        self.ask, self.rules = ask, rules or Rules()
        self.marks: dict[tuple[int, int] | None, str] = {}
        self.last: tuple[int, int] | None = None

    def set_rules(self, rules: Rules) -> None:
        """The kit calls this before the games, with the rules that they are played under."""
        self.rules = rules

    def prompt(self) -> str:
        silent = self.rules.sinks == "silent"
        return PROMPT.format(
            fleet=list(self.rules.fleet),
            spacing="They may touch." if self.rules.touching else "They never touch.",
            sinks="Sinks are not announced." if silent else "# is a hit that sank a ship.",
            board=self.board(),
        )

    def board(self) -> str:
        """Columns have letters, and row 1 is at the bottom."""
        columns = range(self.rules.width)
        rows = [
            f"{y + 1:>2} " + " ".join(self.marks.get((x, y), ".") for x in columns)
            for y in reversed(range(self.rules.height))
        ]
        return "\n".join([*rows, "   " + " ".join(ascii_lowercase[x] for x in columns)])

    def next_move(self, result: Result) -> tuple[int, int] | None:
        """The last cell that the reply names. None is no cell, which `illegal=waste` forgives."""
        if result == Result.NONE:
            self.marks = {}
        else:
            self.marks.setdefault(self.last, MARKS[result])  # a repeat tells nothing new
        reply = self.ask(self.prompt())
        cells = re.findall(r"\b([a-z])(\d\d?)\b", reply.lower())
        self.last = (ascii_lowercase.index(cells[-1][0]), int(cells[-1][1]) - 1) if cells else None
        return self.last
