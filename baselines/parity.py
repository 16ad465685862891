"""Checkerboard hunting that follows lines and uses sinks."""

from collections.abc import Container, Iterable

from battleship.baselines.random_fire import DIRECTIONS, Cell, RandomFire, step
from battleship.game.rules import Result

AXES = ((0, 1), (1, 0))
CORNERS = ((-1, -1), (-1, 1), (1, -1), (1, 1))


def _run(cell: Cell, direction: Cell, cells: Container[Cell]) -> int:
    """How many of `cells` follow `cell` without a gap."""
    length = 0
    while step(cell, direction, length + 1) in cells:
        length += 1
    return length


def _span(cell: Cell, axis: Cell, cells: Container[Cell]) -> int:
    """The length of the line of `cells` through `cell`."""
    return 1 + _run(cell, axis, cells) + _run(cell, (-axis[0], -axis[1]), cells)


class Parity(RandomFire):
    """Hunt on one colour, extend the longest line of hits, and strike off a ship at each sink."""

    def _reset(self) -> None:
        self._open: list[Cell] = []  # hits that no sink accounts for
        self._afloat = list(self._rules.fleet)

    def _learn(self, cell: Cell, result: Result, sunk: int | None) -> None:
        if result != Result.MISS:
            self._open.append(cell)
            self._skip(cell, CORNERS)
        if result == Result.SINK:
            self._strike_off(cell, self._afloat if sunk is None else [self._rules.fleet[sunk]])

    def _skip(self, cell: Cell, ways: Iterable[Cell]) -> None:
        """Where ships may not touch, these neighbours of a hit are water."""
        if not self._rules.touching:
            for way in ways:
                self._unfired.pop(step(cell, way), None)

    def _strike_off(self, cell: Cell, lengths: list[int]) -> None:
        """Guess that the longest ship that fits the open hits through `cell` has sunk."""
        ships = [
            [step(cell, axis, along - back) for along in range(length)]
            for length in set(lengths)
            for axis in AXES
            for back in range(length)
        ]
        hits = self._open
        if self._rules.sinks == "hits":
            hits = [hit for hit in hits if self._hits[hit] == self._hits[cell]]
        fitting = [ship for ship in ships if all(part in hits for part in ship)]
        ship = max(fitting, key=len, default=[cell])
        self._open = [hit for hit in self._open if hit not in ship]
        for part in ship:
            self._skip(part, DIRECTIONS)
        if len(ship) in self._afloat:
            self._afloat.remove(len(ship))

    def _choose(self) -> Cell:
        shortest = min(self._afloat, default=1)
        if self._open and (target := self._target(shortest)):
            return target
        for cell in self._unfired:
            on_colour = shortest == 1 or sum(cell) % 2 == 0
            if on_colour and any(_span(cell, axis, self._unfired) >= shortest for axis in AXES):
                return cell
        # A guess about a sink was wrong, so the missing ship lies beside an old hit.
        return max(
            self._unfired, key=lambda cell: any(step(cell, way) in self._hits for way in DIRECTIONS)
        )

    def _target(self, shortest: int) -> Cell | None:
        """The cell that extends the longest line of open hits, where a ship has room."""
        free = {*self._unfired, *self._open}
        options = {}
        for hit in self._open:
            for way in DIRECTIONS:
                if (cell := step(hit, way)) in self._unfired:
                    room = _span(cell, way, free)
                    if room >= shortest:
                        options[cell, way] = (_span(cell, way, self._open), room)
        return max(options, key=options.__getitem__)[0] if options else None
