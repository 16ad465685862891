"""How an agent sees the planes and aims: at any cell, by x and y, or through a window."""

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete
from numpy.typing import NDArray

from battleship.envs.events import Integers
from battleship.envs.planes import Planes
from battleship.game.histories import Histories
from battleship.game.rules import HIT, UNKNOWN
from battleship.support.errors import BattleshipError


class Controls:
    """`cell`: the whole board in view, and one action for each cell.

    Controls read only the public histories, so training and scoring share them.
    """

    def __init__(self, histories: Histories) -> None:
        self.histories, self.rules = histories, histories.rules
        self.view_shape = (self.rules.height, self.rules.width)
        self.space: Discrete | MultiDiscrete = Discrete(self.rules.cells)

    @property
    def choices(self) -> tuple[int, ...]:
        """The number of options of each independent choice that makes up an action."""
        space = self.space
        return (int(space.n),) if isinstance(space, Discrete) else tuple(space.nvec.tolist())

    def view(self, planes: Planes) -> Planes:
        """The part of [game, plane, y, x] that the agent sees."""
        return planes

    def masks(self) -> NDArray[np.bool_]:
        """The actions that fire at a fresh cell."""
        return self.histories.results == UNKNOWN

    def cells(self, actions: Integers) -> Integers:
        """The cell that each game's action fires at."""
        shape = (len(self.histories), *(self.space.shape or ()))
        if actions.shape != shape or actions.dtype.kind not in "iu":
            raise BattleshipError(
                f"Expected whole numbers of shape {shape}, not {actions.dtype} of {actions.shape}."
            )
        if (wrong := (actions < 0) | (actions >= self.choices)).any():
            raise BattleshipError(f"Action {actions[wrong][0]} is not in {self.space}.")
        return self._aim(actions.astype(np.int64))

    def _aim(self, actions: Integers) -> Integers:
        return actions

    def spread(self, chances: Planes) -> Planes:
        """From the chance of each action to the chance of each cell."""
        return chances


class Axes(Controls):
    """`xy`: x and y are chosen independently, so no mask can rule out a repeat."""

    def __init__(self, histories: Histories) -> None:
        super().__init__(histories)
        self.space = MultiDiscrete([self.rules.width, self.rules.height])

    def masks(self) -> NDArray[np.bool_]:
        return np.ones((len(self.histories), sum(self.view_shape)), dtype=np.bool_)

    def _aim(self, actions: Integers) -> Integers:
        return actions[:, 0] + self.rules.width * actions[:, 1]

    def spread(self, chances: Planes) -> Planes:
        xs, ys = np.split(chances, [self.rules.width], axis=1)
        return (ys[:, :, None] * xs[:, None, :]).reshape(len(chances), -1)


class Window(Controls):
    """`window`: the agent sees and fires inside a 3×3 window.

    It centres on the latest hit, sinks apart, that has an unfired cell beside it. With no such
    hit it travels to where it holds the most unfired cells, the nearest place to the last shot
    first. Cells beyond the edge look blank and are masked. Either way the window holds an unfired
    cell, so every game ends.
    """

    def __init__(self, histories: Histories) -> None:
        super().__init__(histories)
        self.view_shape, self.space = (3, 3), Discrete(9)
        width, height = self.rules.width, self.rules.height
        y, x = np.divmod(np.arange(self.rules.cells), width)
        v, u = y[:, None] + np.repeat([-1, 0, 1], 3), x[:, None] + np.tile([-1, 0, 1], 3)
        self._inside = (u >= 0) & (u < width) & (v >= 0) & (v < height)
        self._around = np.where(self._inside, u + width * v, (x + width * y)[:, None])
        # Scaled below 1, so that it only breaks ties.
        self._distance = np.hypot(x[:, None] - x, y[:, None] - y) / (width + height)
        self._middle = width // 2 + width * (height // 2)

    def _window(self) -> tuple[Integers, NDArray[np.bool_]]:
        """Each game's nine cells, and which of them are on the board."""
        histories = self.histories
        unfired = super().masks()[:, self._around] & self._inside  # [game, centre, 9]
        wounded = (histories.results == HIT) & unfired[:, :, 1::2].any(axis=2)
        last = histories.last_cell
        room = unfired.sum(axis=2) - self._distance[np.where(last < 0, self._middle, last)]
        centres = np.where(wounded, 10 + histories.times, room).argmax(axis=1)
        return self._around[centres], self._inside[centres]

    def view(self, planes: Planes) -> Planes:
        if planes.ndim != 4:
            raise BattleshipError("actions=window needs an observation with planes, not a vector.")
        cells, inside = self._window()
        seen = np.take_along_axis(planes.reshape(*planes.shape[:2], -1), cells[:, None], axis=2)
        return (seen * inside[:, None]).reshape(*planes.shape[:2], 3, 3)

    def masks(self) -> NDArray[np.bool_]:
        cells, inside = self._window()
        return np.take_along_axis(super().masks(), cells, axis=1) & inside

    def _aim(self, actions: Integers) -> Integers:
        return self._window()[0][np.arange(len(actions)), actions]

    def spread(self, chances: Planes) -> Planes:
        board = np.zeros(self.histories.results.shape, dtype=np.float32)
        np.add.at(board, (np.arange(len(board))[:, None], self._window()[0]), chances)
        return board


CONTROLS = {"cell": Controls, "xy": Axes, "window": Window}
