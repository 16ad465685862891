"""The textbook hunt/target player."""

from battleship.baselines.random_fire import DIRECTIONS, Cell, RandomFire, step
from battleship.game.rules import Result


class HuntTarget(RandomFire):
    """Fire at random. Each hit pushes its neighbours on a stack, which is emptied first."""

    def _reset(self) -> None:
        self._stack: list[Cell] = []

    def _learn(self, cell: Cell, result: Result, sunk: int | None) -> None:
        if result != Result.MISS:
            self._stack += [step(cell, direction) for direction in DIRECTIONS]

    def _choose(self) -> Cell:
        while self._stack:
            if (cell := self._stack.pop()) in self._unfired:
                return cell
        return super()._choose()
