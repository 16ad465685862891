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

MAX_THINKERS = 8  # a user's class is a process, and the page can ask for any number of rules


class Thinkers:
    """One player for each recipe and rules. Past the cap, the one idle for longest is closed."""

    def __init__(self) -> None:
        self._players: dict[tuple[Recipe, Rules], object] = {}
        self._lock = Lock()  # a player may reuse its buffers from call to call

    def heatmap(self, recipe: Recipe, history: Sequence[Shot], rules: Rules) -> NDArray[np.float64]:
        """A copy of the scores of a player that has a heatmap."""
        with self._lock:
            player = self._players.pop((recipe, rules), None) or recipe.check(rules)
            self._players[recipe, rules] = player
            self._keep(MAX_THINKERS)
            try:
                return np.array(cast(HasHeatmap, player).heatmap(history), dtype=np.float64)
            except StrategyError as error:
                raise BattleshipError(f"The player failed. {str(error).rstrip('.')}.") from None

    def close(self) -> None:
        """End every player's process."""
        with self._lock:
            self._keep(0)

    def _keep(self, count: int) -> None:
        while len(self._players) > count:
            if isinstance(player := self._players.pop(next(iter(self._players))), Program):
                player.close()
