"""Self-play: the maps come from a placer that learns against the agent."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.agents.config import SelfPlay
from battleship.agents.training.env import Fields, Practice, Wrapper
from battleship.envs.engine import PLAYING
from battleship.envs.events import Integers
from battleship.envs.rewards import Floats
from battleship.game.hiding import Hider
from battleship.game.placer_file import save_placer
from battleship.game.spots import margins, spots

PLACER_FILE = "placer.json"


class Hiding(Wrapper):
    """`self_play`: the placer takes a step whenever enough of its games have ended."""

    def __init__(self, inner: Practice, config: SelfPlay) -> None:
        super().__init__(inner)
        self._config, self._hider = config, Hider(self.engine.rules, config.bias, config.decay)
        self._ended = np.zeros((0, self.engine.rules.cells + 1), np.int16)  # a map, then its turns
        self._turns = np.zeros(0)  # behind the last step
        self._deal_anew()

    def _deal_anew(self) -> None:
        self._placer = self.engine.map_source.placer = self._hider.placer("self-play")

    def fire(self, actions: Integers) -> Floats:
        rewards, engine = super().fire(actions), self.engine
        if (over := engine.status != PLAYING).any():
            turns = engine.turns[over, None].clip(max=engine.rules.cells).astype(np.int16)
            self._ended = np.vstack([self._ended, np.hstack([engine.ships[over], turns])])
        return rewards

    def between_updates(self, share_done: float) -> bool:
        if len(self._ended) >= self._config.games:
            grids, self._turns = self._ended[:, :-1], self._ended[:, -1].astype(np.float64)
            # It slows down as the agent does, so that the two settle together.
            rate = self._config.rate * max(1 - share_done, 0)
            self._hider.learn(grids.astype(np.int8), self._turns, rate)
            self._ended = self._ended[:0]
            self._deal_anew()
        return super().between_updates(share_done)

    def scalars(self) -> dict[str, float]:
        rules, weights = self.engine.rules, self._placer.weights
        table = spots(rules)
        chances = weights / table.per_kind(weights)
        ships = chances * np.bincount(table.ship_kinds)[table.kinds] / len(rules.fleet)
        own = {
            "placer/entropy": -float(ships @ np.log(chances)),
            "placer/rim_share": float(ships @ (margins(rules)[1] == 0)),
        }
        if len(self._turns):
            own["placer/turns"] = float(self._turns.mean())
        return super().scalars() | own

    def write_files(self, folder: Path) -> None:
        super().write_files(folder)
        save_placer(folder / PLACER_FILE, self._placer, "trained in self-play")

    def state(self) -> Fields:
        own: Fields = {"logits": self._hider.logits, "ended": self._ended, "turns": self._turns}
        return super().state() | {f"placer/{name}": array for name, array in own.items()}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().restore(state)
        self._hider.logits[:] = state["placer/logits"]
        self._ended, self._turns = state["placer/ended"], state["placer/turns"]
        self._deal_anew()
