"""The contest's map files: a JSON array of strings, each the JSON of one [x][y] grid."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from battleship.game.board import Board
from battleship.game.marks import split_lines
from battleship.game.rules import CONTEST, Rules, RulesLike, as_rules
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path, write_atomically

MAX_BYTES = 512 * 2**20
NOT_SPACE = re.compile(r"\S")


def load_maps(path: str | os.PathLike[str], rules: RulesLike = CONTEST) -> list[Board]:
    """Read a map file, however it was saved. See docs/rules.md for the forms."""
    file, rules = user_path(path), as_rules(rules)
    try:
        return parse_maps(_read(file), rules)
    except BattleshipError as error:
        joint = ", " if str(error).startswith("map ") else ": "
        raise BattleshipError(f"{file}{joint}{error}") from None


def parse_maps(text: str, rules: Rules) -> list[Board]:
    """The maps in a map file's text."""
    boards = []
    for number, entry in enumerate(_entries(_parse(text)), start=1):
        try:
            boards.append(Board.from_columns(_columns(entry), rules))
        except BattleshipError as error:
            raise BattleshipError(f"map {number}: {error}") from None
    return boards


def save_maps(path: str | os.PathLike[str], maps: Iterable[Board]) -> None:
    """Write maps in exactly the contest's form."""
    lines = []
    for board in maps:
        columns = [["\0"] * board.rules.height for _ in range(board.rules.width)]
        for symbol, ship in zip(board.rules.symbols, board.ships, strict=True):
            for x, y in ship.cells:
                columns[x][y] = symbol
        lines.append(json.dumps(columns, separators=(",", ":")))
    write_atomically(user_path(path), json.dumps(lines, indent=2).encode())


def _read(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            # A pipe or a device reports no size, so the read is bounded too.
            too_big = file.stat().st_size > MAX_BYTES
            data = b"" if too_big else stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise BattleshipError(f"Cannot read this map file: {error.strerror}.") from None
    if too_big or len(data) > MAX_BYTES:
        raise BattleshipError("The file is over 512 MB. Split it into smaller files.")
    try:
        # DOS tools end a text file with Ctrl-Z.
        text = data.decode(json.detect_encoding(data)).lstrip("\ufeff").rstrip("\x1a")
    except UnicodeDecodeError:
        raise BattleshipError("This is not a text file. Save it as UTF-8 JSON.") from None
    if not text.strip():
        raise BattleshipError("The file is empty.")
    return text


def _parse(text: str) -> Any:
    """The JSON value; or, as in JSON Lines, a list of the values that follow one another."""
    decoder, values, end = json.JSONDecoder(strict=False), [], 0
    try:
        while start := NOT_SPACE.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            values.append(value)
        return values[0] if len(values) == 1 else values
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise BattleshipError(f"Broken JSON at {where}: {_fault(error)}.") from None
    except RecursionError:
        raise BattleshipError("The JSON is nested too deeply to hold maps.") from None
    except ValueError:
        raise BattleshipError("The JSON holds an absurdly long number.") from None


def _fault(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 20]
    if not after or error.msg.startswith("Unterminated"):
        return "it is cut short"
    if before.endswith(",") and after.startswith("]"):
        return "a comma comes before the closing bracket"
    return f"{error.msg.removesuffix(' at').lower()} at {after!r}"


def _is_json(value: object) -> bool:
    return isinstance(value, str) and value.lstrip().startswith("[")


def _is_column(value: object) -> bool:
    """Whether this is one x of a map, and so not a whole map."""
    if isinstance(value, list):
        return bool(value) and not any(
            isinstance(cell, list) or (isinstance(cell, str) and len(cell) > 1) for cell in value
        )
    return isinstance(value, str) and not _is_json(value) and "\n" not in value


def _entries(document: Any) -> list[Any]:
    """One entry for each map, whether the file holds many or a single one."""
    if _is_json(document):
        return [document]
    if not isinstance(document, list):
        raise BattleshipError("Expected a JSON array of maps.")
    if not document:
        raise BattleshipError("The file holds no maps.")
    single = sum(map(_is_column, document)) > len(document) / 2
    return [document] if single else document


def _columns(entry: Any) -> list[list[str]]:
    grid = entry
    if isinstance(entry, str):
        grid = _parse(entry) if _is_json(entry) else entry.strip("\r\n").splitlines()
    if not isinstance(grid, list) or not all(isinstance(column, list | str) for column in grid):
        raise BattleshipError("Expected an array with one array or text for each x.")
    if all(isinstance(column, str) for column in grid):
        return split_lines(grid)
    return [[c if type(c) is str else _mark(c) for c in column] for column in grid]


def _mark(cell: Any) -> str:
    if cell is None:
        return "."
    if type(cell) in (int, float) and cell in range(100):
        return str(int(cell))
    shown = "An array or object" if isinstance(cell, list | dict) else json.dumps(cell)[:20]
    raise BattleshipError(f"{shown} is neither water nor a ship's letter or number.")
