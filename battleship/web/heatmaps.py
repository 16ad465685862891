"""Players that are kept alive for their heatmaps."""

from collections.abc import Sequence
from threading import Lock
from typing import cast

import numpy as np
from numpy.typing import NDArray

from battleship.game.rules import Rules, Shot
from battleship.game.strategy import HasHeatmap, StrategyError
from battleship.players.program import Program
from battleship.players.recipes import Recipe
from battleship.support.errors import BattleshipError

MAX_PLAYERS = 8  # a user's class is a process, and the page can ask for any number of rules


class HeatmapPlayers:
    """One player for each recipe and rules. Past the cap, the one idle for longest is closed."""

    def __init__(self) -> None:
        self._players: dict[tuple[Recipe, Rules], object] = {}
        self._lock = Lock()  # a player may reuse its buffers from call to call

    def heatmap(self, recipe: Recipe, history: Sequence[Shot], rules: Rules) -> NDArray[np.float64]:
        """A copy of the scores of a player that has a heatmap."""
        with self._lock:
            player = self._players.pop((recipe, rules), None) or recipe.check(rules)
            self._players[recipe, rules] = player
            for key in list(self._players)[:-MAX_PLAYERS]:
                self._close(key)
            try:
                return np.array(cast(HasHeatmap, player).heatmap(history), dtype=np.float64)
            except StrategyError as error:
                raise BattleshipError(f"The player failed. {str(error).rstrip('.')}.") from None

    def close(self, recipe: Recipe | None = None) -> None:
        """End the players of one recipe, or all. The next heatmap starts a new one."""
        with self._lock:
            for key in [key for key in self._players if recipe in (None, key[0])]:
                self._close(key)

    def _close(self, key: tuple[Recipe, Rules]) -> None:
        if isinstance(player := self._players.pop(key), Program):
            player.close()
