"""A player that plays as a person would, after Rakan Kandah's description."""

from battleship.baselines.random_fire import DIRECTIONS, Cell, RandomFire, step
from battleship.game.rules import Result


class Natural(RandomFire):
    """Anchor on a hit, and walk down, up, left and right from it until each end is closed.

    A second hit fixes the axis. A sink counts as a plain hit, so both ends are always tried.
    """

    def _reset(self) -> None:
        self._anchor: Cell = (0, 0)
        self._directions: list[Cell] = []  # still to walk from the anchor, the current one first

    def _learn(self, cell: Cell, result: Result, sunk: int | None) -> None:
        if result == Result.MISS:
            return
        if self._directions:
            upright = cell[0] == self._anchor[0]
            self._directions = [way for way in self._directions if (way[0] == 0) == upright]
        else:
            self._anchor, self._directions = cell, list(DIRECTIONS)

    def _choose(self) -> Cell:
        while self._directions:
            cell = self._anchor
            while cell in self._hits:
                cell = step(cell, self._directions[0])
            if cell in self._unfired:
                return cell
            del self._directions[0]  # a miss or the edge closes this end
        return super()._choose()
