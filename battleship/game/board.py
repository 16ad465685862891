"""A map and the shots fired at it: the plain-Python rules that every score rests on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from battleship.game import drawing, marks
from battleship.game.rules import CONTEST, Result, Rules, RulesLike, Shot, as_rules, is_whole
from battleship.support.errors import BattleshipError

# Millions of shots pass through `fire`, and finding a shot is far quicker than making it.
_shot = lru_cache(maxsize=2**14)(Shot)
_MISS, _HIT = Result.MISS, Result.HIT


@dataclass(frozen=True, slots=True)
class Ship:
    """A ship whose lowest, leftmost cell is (x, y)."""

    x: int
    y: int
    length: int
    horizontal: bool = True

    def __post_init__(self) -> None:
        if not (is_whole(self.x) and is_whole(self.y) and is_whole(self.length)):
            raise BattleshipError(f"A ship's x, y and length are whole numbers, unlike {self}.")

    def __reduce__(self) -> tuple[type, tuple[int, int, int, bool]]:
        """Maps travel to workers by the thousand, and a frozen dataclass pickles slowly."""
        return type(self), (self.x, self.y, self.length, self.horizontal)

    @property
    def cells(self) -> list[tuple[int, int]]:
        """The (x, y) of each cell."""
        if self.horizontal:
            return [(self.x + step, self.y) for step in range(self.length)]
        return [(self.x, self.y + step) for step in range(self.length)]


class Board:
    """A map to fire at. `ships[i]` is ship `i` of the fleet.

    Without `rules`, the board is the contest's and the fleet is whatever ships are given.
    """

    def __init__(self, ships: Iterable[Ship], rules: RulesLike | None = None) -> None:
        given = list(ships)
        lengths = sorted((ship.length for ship in given), reverse=True)
        self.rules = rules = Rules(fleet=tuple(lengths)) if rules is None else as_rules(rules)
        if lengths != sorted(rules.fleet, reverse=True):
            raise BattleshipError(f"The ships are {lengths}, but the fleet is {list(rules.fleet)}.")
        if tuple(ship.length for ship in given) != rules.fleet:
            given = [given.pop([s.length for s in given].index(length)) for length in rules.fleet]
        self.ships = tuple(given)
        self._owner: dict[int, int] = {}
        for index, ship in enumerate(self.ships):
            for cell in _numbers(ship, rules):
                if self._owner.setdefault(cell, index) != index:
                    y, x = divmod(cell, rules.width)
                    raise BattleshipError(f"Two ships overlap at ({x}, {y}).")
        if not rules.touching:
            self._refuse_touching()
        self.history: list[Shot] = []
        self._struck: set[int] = set()
        self._life = list(rules.fleet)

    def _refuse_touching(self) -> None:
        for one, other in combinations(self.ships, 2):
            for x, y in one.cells:
                if any(abs(x - u) <= 1 and abs(y - v) <= 1 for u, v in other.cells):
                    raise BattleshipError(f"Two ships touch at ({x}, {y}), which the rules forbid.")

    @classmethod
    def from_text(cls, text: str, rules: RulesLike | None = None, water: str = "") -> "Board":
        """Read a drawing of a map.

        Args:
            text: The top row first, with `.`, `~` or `0` for water and a mark for each ship. Spaces
                or commas may part the cells. With `rules`, a ship's mark may also be its length,
                and ships that don't touch may all share one. Labels of the rows and columns, such
                as A to J and 1 to 10, are dropped.
            rules: Without them, the drawing sets the size and the fleet.
            water: A further mark for water.

        Example:
            ```python
            Board.from_text("W,W,B\\nA,A,B", water="W")
            ```
        """
        rules = None if rules is None else as_rules(rules)
        columns = marks.read_drawing(text, rules, water)
        marked = marks.cells_by_mark(columns, water)
        if rules is None:
            try:
                lengths = [marks.one_ship(*item)[2] for item in marked.items()]
            except BattleshipError as error:
                cure = "If that mark is water, pass it as water=. If ships share it, pass rules=."
                raise BattleshipError(f"{error} {cure}") from None
            rules = Rules(len(columns), len(columns[0]), tuple(sorted(lengths, reverse=True)))
        marks.check_size(columns, rules)
        lines = marks.unlettered_ships(marked, rules) or [
            marks.one_ship(mark, marked[mark]) for mark in sorted(marked, key=rules.symbols.find)
        ]
        return cls([Ship(*line) for line in lines], rules)

    @classmethod
    def from_columns(cls, columns: Sequence[Sequence[str]], rules: RulesLike = CONTEST) -> "Board":
        """Read marks indexed `[x][y]`. A ship's letter must be the one in `rules.symbols`."""
        rules = as_rules(rules)
        marks.check_size(columns, rules)
        marked = marks.cells_by_mark(columns)
        if lines := marks.unlettered_ships(marked, rules):
            return cls([Ship(*line) for line in lines], rules)
        found = {mark: Ship(*marks.one_ship(mark, cells)) for mark, cells in marked.items()}
        fleet = dict(zip(rules.symbols, rules.fleet, strict=True))
        legend = ", ".join(f"{symbol}={length}" for symbol, length in fleet.items())
        for symbol, ship in found.items():
            if symbol not in fleet:
                raise BattleshipError(
                    f"{symbol[:20]!r} at ({ship.x}, {ship.y}) is no ship of the fleet ({legend})."
                )
        for symbol, length in fleet.items():
            if symbol not in found:
                raise BattleshipError(f"Ship {symbol!r} is missing (the fleet is {legend}).")
            if found[symbol].length != length:
                fault = "short" if found[symbol].length < length else "long"
                raise BattleshipError(
                    f"Ship {symbol!r} is too {fault}: {found[symbol].length} cells, not {length}."
                )
        return cls([found[symbol] for symbol in fleet], rules)

    def fresh(self) -> "Board":
        """The same map, with no shots fired."""
        board = object.__new__(type(self))
        vars(board).update(vars(self), history=[], _struck=set(), _life=list(self.rules.fleet))
        return board

    def replay(self, cells: Iterable[int]) -> "Board":
        """The same map after just these shots, each given as `x + width * y`."""
        board, width = self.fresh(), self.rules.width
        for cell in cells:
            board.fire(cell % width, cell // width)
        return board

    def ship_at(self, x: int, y: int) -> int | None:
        """The index of the ship on a cell, or None for water. Players never get to ask."""
        return self._owner.get(self.rules.cell(x, y))

    def fire(self, x: int, y: int) -> Result:
        """Take a turn. A repeat answers miss on water and hit on a ship, never sink."""
        rules = self.rules
        if type(x) is int is type(y) and 0 <= x < rules.width and 0 <= y < rules.height:
            cell = x + rules.width * y
        else:
            cell = rules.cell(x, y)
            x, y = int(x), int(y)
        ship = self._owner.get(cell)
        if ship is None:
            self.history.append(_shot(x, y, _MISS, None))
            return _MISS
        result = _HIT
        if cell not in self._struck:
            self._struck.add(cell)
            self._life[ship] -= 1
            if self._life[ship] == 0 and rules.sinks != "silent":
                result = Result.SINK
        self.history.append(_shot(x, y, result, ship if rules.names_ship(result) else None))
        return result

    @property
    def turns(self) -> int:
        """The shots fired so far, repeats included."""
        return len(self.history)

    @property
    def won(self) -> bool:
        """Whether every ship cell has been hit."""
        return len(self._struck) == len(self._owner)

    def text(self, reveal: bool = False) -> str:
        """Draw the shots (o miss, x hit, # sink), and with `reveal` the ships too.

        A result that named a ship is followed by that ship's index in the fleet, as in `#2`.
        """
        return drawing.as_text(self.rules, self.history, self._owner if reveal else {})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Board):
            return NotImplemented
        return (self.rules, self._owner, self.history) == (other.rules, other._owner, other.history)

    def __repr__(self) -> str:
        return self.text(reveal=True)

    def _repr_png_(self) -> bytes | None:
        return drawing.as_image(self.rules, self.history, self._owner)._repr_png_()


def unchecked_board(ships: tuple[Ship, ...], owner: dict[int, int], rules: Rules) -> Board:
    """A map that is known to be legal, five times sooner. `owner` gives each ship cell's ship."""
    board = object.__new__(Board)
    board.rules, board.ships, board._owner = rules, ships, owner
    board.history, board._struck, board._life = [], set(), list(rules.fleet)
    return board


def _numbers(ship: Ship, rules: Rules) -> range:
    """The numbers of a ship's cells, which must be on the board."""
    x, y, last = int(ship.x), int(ship.y), int(ship.length) - 1
    right, top = (x + last, y) if ship.horizontal else (x, y + last)
    if x < 0 or y < 0 or right >= rules.width or top >= rules.height:
        for cell in ship.cells:
            rules.cell(*cell)  # says which is off the board
    stride = 1 if ship.horizontal else rules.width
    return range(x + rules.width * y, right + rules.width * top + 1, stride)
