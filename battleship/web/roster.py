"""The players on offer. A request can pick from this list, and can never add to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from battleship.agents.catalog import pretrained_names
from battleship.arena.referee import play_games
from battleship.game.board import Board
from battleship.game.dealing import generate_maps
from battleship.game.rules import CONTEST, Rules, Shot
from battleship.game.strategy import HasHeatmap
from battleship.players.lineup import line_up
from battleship.players.names import BASELINES, find_player
from battleship.support.errors import BattleshipError, unknown

ABOUT = {
    "champion": "The strongest: it hunts on a lattice and searches the endgame.",
    "champion-fast": "The champion without its endgame search.",
    "posterior": "Always fires at the cell most likely to hold a ship.",
    "density": "Counts the ways in which each ship could cover each cell.",
    "parity": "Hunts on a checkerboard and follows lines of hits.",
    "natural": "Plays like a person: down, up, left and right from the first hit.",
    "hunt_target": "Fires at random, then all around each hit.",
    "random": "Fires at random, and never twice at one cell.",
    "scan": "Fires at every cell in order.",
    "checkpoint": "A trained network.",
    "class": "Your own strategy.",
    "program": "Your own program.",
}


@dataclass(frozen=True)
class Recording:
    """A player's whole game: the board with its shots, and what stopped it, if anything did."""

    player: str
    board: Board
    failure: str | None = None


class Roster:
    """The players that the command line names, then the baselines and the pretrained agents."""

    def __init__(
        self, rules: Rules, players: Sequence[str] = (), checkpoints: Sequence[str] = ()
    ) -> None:
        self.rules = rules
        self._recipes = line_up(players, rules, checkpoints)
        built_in = list(reversed(BASELINES))
        if rules == CONTEST:
            built_in += pretrained_names()
        for name in built_in:
            self._recipes.setdefault(name, find_player(name))
        self.names = list(self._recipes)
        self._thinkers: dict[str, HasHeatmap] = {}
        self._thinking = Lock()  # a player may reuse its buffers from call to call

    def _require(self, name: str) -> None:
        if name not in self._recipes:
            raise unknown("player", name[:60], self.names)

    def about(self, name: str) -> str:
        """One sentence on how a player plays."""
        recipe = self._recipes[name]
        return ABOUT.get(recipe.words[0] if recipe.kind == "baseline" else recipe.kind, "")

    def has_heatmap(self, name: str) -> bool:
        """Whether a player can show its scores. No network is loaded and no program started."""
        self._require(name)
        recipe = self._recipes[name]
        if recipe.kind == "baseline":
            return isinstance(recipe(self.rules, 0), HasHeatmap)
        return recipe.kind == "checkpoint"

    def why_no_heatmap(self, name: str) -> str | None:
        """A caption for a missing heatmap. An evaluation may name players that are not on offer."""
        if name not in self._recipes:
            return "None: name it with ckpt= to see one"
        return None if self.has_heatmap(name) else "This player has none"

    def record(self, name: str, board: Board, seed: int) -> Recording:
        """Let a player play a map to the end, under the referee that scores evaluations."""
        self._require(name)
        [game] = play_games(self._recipes[name], [board], seed)
        fired = board.fresh()
        for cell in game.cells:
            fired.fire(cell % self.rules.width, cell // self.rules.width)
        return Recording(name, fired, game.fault)

    def watch(self, name: str, number: int) -> Recording:
        """A player's game on a numbered map, which is the same for every player and every run."""
        return self.record(name, generate_maps(1, number, self.rules, stream="watch")[0], number)

    def heatmap(self, name: str, history: Sequence[Shot]) -> NDArray[np.float64]:
        """A player's scores, indexed [x, y]: 1 on its favourite cell and 0 on the fired ones."""
        with self._thinking:
            if name not in self._thinkers:
                player = self._recipes[name](self.rules, 0) if self.has_heatmap(name) else None
                if not isinstance(player, HasHeatmap):
                    raise BattleshipError(f"{name} has no heatmap.")
                self._thinkers[name] = player
            scores = np.array(self._thinkers[name].heatmap(history), dtype=np.float64)
        for shot in history:
            scores[shot.x, shot.y] = 0
        return scores / (scores.max() or 1)

    def advise(self, name: str, history: Sequence[Shot]) -> tuple[int, int]:
        """The unfired cell that a player likes best."""
        scores = self.heatmap(name, history)
        for shot in history:
            scores[shot.x, shot.y] = -1
        return divmod(int(scores.argmax()), self.rules.height)
