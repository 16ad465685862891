"""Reading maps as people draw them: from text to a mark on each cell, and from marks to ships."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, islice

from battleship.game.rules import CONTEST_FLEET, Rules
from battleship.support.errors import BattleshipError

WATER_MARKS = frozenset({"\0", ".", " ", "", "0", "~"})
MOST_STEPS = 10_000  # in cutting one block of cells into ships

Cell = tuple[int, int]
Columns = Sequence[Sequence[str]]  # marks, indexed [x][y]
Marked = dict[str, list[Cell]]  # each mark's cells, in rising order
Line = tuple[int, int, int, bool]  # the fields of a `Ship`


def split_lines(lines: Sequence[str], water: str = "") -> list[list[str]]:
    """Each line's marks: its characters, or what stands between its commas."""
    if water == "," or not any("," in line for line in lines):
        return [list(line) for line in lines]
    lines = ["".join(line.split()) for line in lines]
    if not any(re.search("^,|,,", line) for line in lines):  # else an empty cell is water
        lines = [line.removesuffix(",") for line in lines]
    rows = [line.split(",") for line in lines]
    for mark in (mark for row in rows for mark in row):
        if len(mark) > 1 and mark != water and not _is_number(mark):
            raise BattleshipError(f"Commas part the cells, but {mark[:20]!r} is not one mark.")
    return rows


def read_drawing(text: str, water: str = "") -> Columns:
    """The marks of a drawing whose top row comes first. `Board.text`'s numbers are dropped."""
    if not isinstance(text, str):
        raise BattleshipError(f"A drawing is text with one line for each row, not {text!r:.60}.")
    lines = [line.split() for line in reversed(text.lstrip("\ufeff").splitlines()) if line.strip()]
    if len(lines) > 1 and all(len(line) == len(lines[0]) + 1 for line in lines[1:]):
        axes = lines[0], [line[0] for line in lines[1:]]
        if all(axis == [str(number) for number in range(len(axis))] for axis in axes):
            lines = [line[1:] for line in lines[1:]]
    rows = split_lines(["".join(line) for line in lines], water)
    if not rows or any(len(row) != len(rows[0]) for row in rows):
        raise BattleshipError("A drawing needs rows of equal length, with '.' for an empty cell.")
    return list(zip(*rows, strict=True))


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
        rest.remove((group := [min(rest)])[0])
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
    why = " Where ships touch, one mark is ambiguous: give each ship its own." * rules.touching
    return BattleshipError(f"One mark stands for all ships, but {fault}.{why}")
