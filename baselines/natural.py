"""A player that plays as a person would, after Rakan Kandah's description."""

from battleship.baselines.random_fire import DIRECTIONS, Cell, RandomFire, step
from battleship.game.rules import Result


class Natural(RandomFire):
    """Anchor on a hit, and walk down, up, left and right from it until each end is closed.

    A second hit fixes the axis. Both ends are tried even after a sink. A line that closes with
    nothing sunk lay across ships that touch, so each of its hits becomes an anchor in turn.
    """

    def _reset(self) -> None:
        self._anchor: Cell = (0, 0)
        self._directions: list[Cell] = []  # still to walk from the anchor, the current one first
        self._line: list[Cell] = []  # the hits since the anchor was set
        self._sank = False
        self._waiting: list[Cell] = []  # anchors for later

    def _learn(self, cell: Cell, result: Result, sunk: int | None) -> None:
        if result == Result.MISS:
            return
        if self._directions:
            upright = cell[0] == self._anchor[0]
            self._directions = [way for way in self._directions if (way[0] == 0) == upright]
        else:
            self._drop_anchor(cell)
        self._line.append(cell)
        self._sank |= result == Result.SINK

    def _drop_anchor(self, cell: Cell) -> None:
        self._anchor, self._directions = cell, list(DIRECTIONS)
        self._line, self._sank = [], False

    def _choose(self) -> Cell:
        while True:
            while self._directions:
                cell = self._anchor
                while cell in self._hits:
                    cell = step(cell, self._directions[0])
                if cell in self._unfired:
                    return cell
                del self._directions[0]  # a miss or the edge closes this end
            if not self._sank and self._rules.sinks != "silent":
                self._waiting += self._line
            self._line = []
            if not self._waiting:
                return super()._choose()
            self._drop_anchor(self._waiting.pop(0))
