"""python evaluate.py players=examples/my_bot.py:MyBot"""

from battleship import Result


class MyBot:
    """Sweep one colour of the checkerboard, and try the neighbours of every hit."""

    def __init__(self) -> None:
        cells = [(x, y) for x in range(10) for y in range(10)]
        self.todo = sorted(cells, key=lambda cell: sum(cell) % 2)

    def next_move(self, result: Result) -> tuple[int, int]:
        if result == Result.HIT:
            x, y = self.last
            neighbours = [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
            self.todo.sort(key=lambda cell: cell not in neighbours)  # move them to the front
        self.last: tuple[int, int] = self.todo.pop(0)
        return self.last
