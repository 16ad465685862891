"""A game against a player in the terminal."""

from string import ascii_uppercase

from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from battleship.game.board import Board
from battleship.game.drawing import MARKS
from battleship.game.rules import Result, Rules
from battleship.support.errors import BattleshipError
from battleship.web.match import Match
from battleship.web.notation import (
    describe_rules,
    describe_shot,
    parse_cell,
    ship_letters,
    ship_names,
)

STYLES = {Result.MISS: "blue", Result.HIT: "bold red", Result.SINK: "bold reverse red"}
INTRODUCTION = (
    "Type a cell as d5, or as 3,4 or 3 4 for (x, y) counted from 0 at the bottom left. "
    "q gives up.\nMarks: o miss, x hit, # sinking shot."
)


def _draw(title: str, board: Board, reveal: bool) -> Text:
    """A board with both notations: d5 on the left and below, (x, y) on the right and above."""
    rules, letters = board.rules, ship_letters(board.rules)
    pad = 2 if rules.width <= 10 else 3
    shots = {(shot.x, shot.y): shot for shot in reversed(board.history)}
    text = Text(no_wrap=True).append(f"{title}\n", "bold")
    text.append(" x" + "".join(f"{x:>{pad}}" for x in range(rules.width)) + "  y\n", "dim")
    for y in reversed(range(rules.height)):
        text.append(f"{y + 1:>2}")
        for x in range(rules.width):
            text.append(" " * (pad - 1))
            shot = shots.get((x, y))
            # Where afloat ships are drawn too, a letter would not tell a hit from them.
            if shot and shot.result == Result.HIT and shot.sunk is not None and not reveal:
                text.append(letters[shot.sunk], STYLES[shot.result])
            elif shot:
                text.append(MARKS[shot.result], STYLES[shot.result])
            elif reveal and (ship := board.ship_at(x, y)) is not None:
                text.append(letters[ship], "bold")
            else:
                text.append(".", "dim")
        text.append(f"{y:>3}\n", "dim")
    return text.append("  " + "".join(f"{c:>{pad}}" for c in ascii_uppercase[: rules.width]))


def _letters(rules: Rules) -> str:
    names = zip(ship_letters(rules), ship_names(rules), strict=True)
    key = ", ".join(
        f"{symbol}={name.split()[1]}" for symbol, name in names if name.startswith("the ")
    )
    hits = ", or in enemy waters a hit on it" if rules.sinks == "hits" else ""
    return f"A letter is a ship{hits}{': ' if key else ''}{key}."


def _show(console: Console, match: Match) -> None:
    theirs = _draw("Enemy waters", match.target, bool(match.winner))
    yours = _draw("Your waters", match.fleet, True)
    console.print("", Columns([theirs, yours], padding=(1, 6)), "")
    if match.target.rules.names_ship(Result.SINK) and not match.winner:
        sunk = {shot.sunk for shot in match.target.history if shot.result == Result.SINK}
        names = enumerate(ship_names(match.target.rules))
        console.print(f"Afloat in enemy waters: {', '.join(n for i, n in names if i not in sunk)}.")


def _take_shot(console: Console, match: Match) -> None:
    """Ask until the person fires or gives up."""
    while True:
        try:
            typed = input(f"Turn {len(match.turns)}, your shot: ")
        except EOFError:
            typed = "q"
        except UnicodeDecodeError as error:
            typed = error.object.decode(errors="replace")
        if typed.strip().lower() in ("q", "quit", "exit"):
            match.resign()
            return
        try:
            match.fire(*parse_cell(typed, match.target.rules))
            return
        except BattleshipError as error:
            console.print(str(error))


def _verdict(match: Match) -> str:
    if match.resigned:
        return "You gave up."
    if match.failure:
        return f"You win by forfeit. {match.opponent} stopped at {match.failure}"
    winner = "You win" if match.winner == "you" else f"{match.opponent} wins"
    return f"{winner} on turn {len(match.turns)}."


def play_in_terminal(match: Match) -> None:
    """Play a match over stdin and stdout."""
    console = Console(markup=False, highlight=False, emoji=False)
    rules = match.target.rules
    console.print(f"You against {match.opponent}: {describe_rules(rules)}.")
    console.print(INTRODUCTION, _letters(rules))
    _show(console, match)
    while not match.winner:
        turn = match.turns[-1]
        seen = len(turn.yours)
        _take_shot(console, match)
        _show(console, match)
        for name, shots in (("You", turn.yours[seen:]), (match.opponent, turn.theirs)):
            for shot in shots:
                console.print(f"{name}: {describe_shot(shot, rules)}.")
        if turn is match.turns[-1] and not match.winner:
            console.print("A hit earns another shot.")
    console.print(_verdict(match), style="bold")
