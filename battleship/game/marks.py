"""Reading maps as people draw them: from text to a mark on each cell, and from marks to ships."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice, product
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from battleship.game.rules import CONTEST_FLEET, Rules
from battleship.support.errors import BattleshipError

WATER_MARKS = frozenset({"\0", ".", " ", "", "0", "~"})
MOST_STEPS = 10_000  # in cutting one block of cells into ships

Cell = tuple[int, int]
Columns = Sequence[Sequence[str]]  # marks, indexed [x][y]
Marked = dict[str, list[Cell]]  # each mark's cells, in rising order
Line = tuple[int, int, int, bool]  # the fields of a `Ship`


def split_lines(lines: Sequence[str], water: str = "", pattern: str = ".") -> list[list[str]]:
    """Each line's marks: what stands between its commas, or else each match of `pattern`."""
    if water == "," or not any("," in line for line in lines):
        return [re.findall(pattern, line, re.DOTALL) for line in lines]
    lines = ["".join(line.split()) for line in lines]
    if not any(re.search("^,|,,", line) for line in lines):  # else an empty cell is water
        lines = [line.removesuffix(",") for line in lines]
    rows = [line.split(",") for line in lines]
    for mark in (mark for row in rows for mark in row):
        if (
            len(mark) > 1
            and mark != water
            and not (_is_number(mark) or re.fullmatch(pattern, mark))
        ):
            raise BattleshipError(f"Commas part the cells, but {mark[:20]!r} is not one mark.")
    return rows


def _labels(size: int) -> list[list[str]]:
    """The usual ways to label so many rows or columns."""
    counts = range(size), range(1, size + 1)
    return [
        *([str(number) for number in numbers] for numbers in counts),
        *([f"{number:02}" for number in numbers] for numbers in counts),
        *([str(number % 10) for number in numbers] for numbers in counts),
        *(list(letters[:size]) for letters in (ascii_uppercase, ascii_lowercase) if size <= 26),
    ]


def _without_row_labels(lines: list[str]) -> Iterator[list[str]]:
    """The lines less their labels, which run up or down the left side, and maybe the right too."""
    for rising in _labels(len(lines)):
        for labels in (rising, rising[::-1]):
            if all(map(str.startswith, lines, labels)):
                rests = [
                    re.sub("^[,:|)]", "", rest) for rest in map(str.removeprefix, lines, labels)
                ]
                if len(lines) > 1 and all(map(str.endswith, rests, labels)):
                    yield [rest.removesuffix("|") for rest in map(str.removesuffix, rests, labels)]
                yield rests


def _is_heading(line: str, width: int) -> bool:
    """Whether this line labels so many columns. A sign may fill its corner."""
    labels = re.sub(r"^\W|[,|]", "", line)
    return any(labels == "".join(usual) for usual in _labels(width))


class _Reading(NamedTuple):
    """One way to tell a drawing's cells from its labels."""

    rows: list[list[str]]  # the top one first
    heading: bool  # whether the columns have labels
    margin: bool  # whether the rows have


def _readings(lines: list[str], water: str, pattern: str) -> Iterator[_Reading]:
    """Every reading with rows of equal length. The one that finds no labels comes last."""
    for above, below in product((1, 0), repeat=2):
        body = lines[above : len(lines) - below]
        headings = lines[:above] + lines[len(lines) - below :]
        for cells in [*_without_row_labels(body), body] if body else []:
            with suppress(BattleshipError):
                rows = split_lines(cells, water, pattern)
                width = len(rows[0])
                even = width and all(len(row) == width for row in rows)
                if even and all(_is_heading(line, width) for line in headings):
                    yield _Reading(rows, bool(headings), cells is not body)


def _are_ships(labelled: _Reading, plain: _Reading) -> bool:
    """Whether what could be the labels of one side mostly go on inwards, as ships would."""
    if plain.heading or plain.margin:
        return False
    if labelled.margin:
        edge, inside = [row[0] for row in plain.rows], [row[0] for row in labelled.rows]
    elif labelled.rows[0] == plain.rows[1]:
        edge, inside = plain.rows[:2]
    else:
        edge, inside = plain.rows[-2:]
    return len(edge) == 1 or 2 * sum(map(str.__eq__, edge, inside)) >= len(edge)


def read_drawing(text: str, rules: Rules | None, water: str = "", pattern: str = ".") -> Columns:
    """The marks of a drawing whose top row comes first, less any labels of its rows and columns.

    The size of the board in `rules` tells labels from ships. Without it, labels on one side alone
    are refused.
    """
    if not isinstance(text, str):
        raise BattleshipError(f"A drawing is text with one line for each row, not {text!r:.60}.")
    lines = ["".join(line.split()) for line in text.lstrip("\ufeff").splitlines() if line.strip()]
    readings = list(_readings(lines, water, pattern))
    if not readings:
        split_lines(lines, water, pattern)  # it may have more to say
        raise BattleshipError("A drawing needs rows of equal length, with '.' for an empty cell.")
    size = (rules.width, rules.height) if rules else None
    fitting = [one for one in readings if (len(one.rows[0]), len(one.rows)) == size]
    on_both_sides = [one for one in readings if one.heading and one.margin]
    chosen = (fitting or on_both_sides or readings[-1:])[0]
    labelled = [one for one in readings if one.heading or one.margin]
    if not rules and not on_both_sides and not all(_are_ships(one, chosen) for one in labelled):
        raise BattleshipError(
            "One side of the drawing could be labels or ships. Label the rows and the columns "
            "or neither, or pass rules= to give the board's size."
        )
    return list(zip(*reversed(chosen.rows), strict=True))


def check_size(columns: Columns, rules: Rules) -> None:
    """Refuse marks that are not of the board's size."""
    size = f"The board is {rules.width}x{rules.height}"
    if len(columns) != rules.width:
        raise BattleshipError(f"{size}, but this map is {len(columns)} wide.")
    for x, column in enumerate(columns):
        if len(column) != rules.height:
            raise BattleshipError(f"{size}, but this map has {len(column)} cells at x={x}.")


def cells_by_mark(columns: Columns, water: str = "") -> Marked:
    """Where each mark stands, but for those of water."""
    marked: Marked = {}
    for x, column in enumerate(columns):
        for y, mark in enumerate(column):
            if mark not in WATER_MARKS and mark != water:
                marked.setdefault(mark, []).append((x, y))
    return marked


def _is_number(mark: str) -> bool:
    return len(mark) <= 2 and mark.isdecimal()


def _cells(x: int, y: int, length: int, horizontal: bool) -> list[Cell]:
    return [(x + step, y) if horizontal else (x, y + step) for step in range(length)]


def _as_line(cells: list[Cell]) -> Line | None:
    line = (*cells[0], len(cells), cells[0][1] == cells[-1][1])
    return line if _cells(*line) == cells else None


def one_ship(mark: str, cells: list[Cell]) -> Line:
    """The ship that has this mark to itself."""
    if line := _as_line(cells):
        return line
    if mark in ("C", "c") and len(cells) == CONTEST_FLEET[0] + CONTEST_FLEET[2]:
        raise BattleshipError(
            f"Ship {mark!r} is ambiguous: it has 8 cells. 'C' (5) and 'c' (3) are two ships."
        )
    raise BattleshipError(f"Ship {mark[:20]!r} is bent or broken: it lies on {cells[:8]}.")


def unlettered_ships(marked: Marked, rules: Rules) -> list[Line] | None:
    """The ships, if they are marked by their lengths, all alike, or by numbers; else None."""
    lengths = {str(length): length * ships for length, ships in Counter(rules.fleet).items()}
    if lengths == {mark: len(cells) for mark, cells in marked.items()}:
        return [ship for mark, cells in marked.items() for ship in _twins(cells, int(mark))]
    if len(marked) == 1 < len(rules.fleet):
        return _groups(next(iter(marked.values())), rules)
    if len(marked) == 1 or (marked and all(map(_is_number, marked))):
        return [one_ship(mark, marked[mark]) for mark in sorted(marked, key=lambda m: m.zfill(2))]
    return None


def _twins(cells: list[Cell], length: int) -> list[Line]:
    def cuts(rest: frozenset[Cell]) -> Iterator[list[Line]]:
        if not rest:
            yield []
        elif next(steps) < MOST_STEPS:
            for line in {(*min(rest), length, lying or length == 1) for lying in (True, False)}:
                if rest.issuperset(taken := _cells(*line)):
                    yield from ([line, *others] for others in cuts(rest.difference(taken)))

    steps = count()
    readings = list(islice(cuts(frozenset(cells)), 2))
    if len(readings) > 1 or next(steps) >= MOST_STEPS:
        raise BattleshipError(
            f"The ships marked {length} are ambiguous, as they touch. Give each its own mark."
        )
    if not readings:
        raise BattleshipError(f"The cells marked {length} make no straight ships of that length.")
    return readings[0]


def _groups(cells: list[Cell], rules: Rules) -> list[Line]:
    """Each connected group of cells is a ship. That is certain only if they are the whole fleet."""
    rest, ships = set(cells), []
    while rest:
        group = [min(rest)]
        rest.remove(group[0])
        for x, y in group:
            near = rest.intersection([(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)])
            rest -= near
            group += near
        if (line := _as_line(sorted(group))) is None:
            raise _alike(f"the cells around {group[0]} are not one straight ship", rules)
        ships.append(line)
    lengths = sorted((length for _, _, length, _ in ships), reverse=True)
    if lengths != sorted(rules.fleet, reverse=True):
        raise _alike(f"it draws ships of {lengths[:30]}, not {list(rules.fleet)}", rules)
    return ships


def _alike(fault: str, rules: Rules) -> BattleshipError:
    message = f"One mark stands for all ships, but {fault}."
    if rules.touching:
        message += " Where ships touch, one mark is ambiguous: give each ship its own."
    return BattleshipError(message)
