"""Self-play: the maps come from a placer that learns against the agent."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from battleship.agents.config import SelfPlay
from battleship.agents.training.env import AnyEnv, Fields, TrainingWrapper
from battleship.game.hiding import PlacerLearner
from battleship.game.placer_file import save_placer
from battleship.game.spots import margins, spots

PLACER_FILE = "placer.json"


class LearningPlacer(TrainingWrapper):
    """`self_play`: the placer takes a step whenever enough of its games have ended."""

    def __init__(self, venv: AnyEnv, config: SelfPlay) -> None:
        super().__init__(venv)
        rules = self.base.engine.rules
        self._config, self._learner = config, PlacerLearner(rules, config.bias, config.decay)
        self._ended = np.zeros((0, rules.cells + 1), np.int16)  # a map, then its turns
        self._turns = np.zeros(0)  # behind the last step
        self._deal_anew()

    def _deal_anew(self) -> None:
        self._placer = self.base.engine.map_source.placer = self._learner.placer("self-play")

    def step_wait(self) -> VecEnvStepReturn:
        fields, rewards, dones, infos = super().step_wait()
        for info in (infos[game] for game in np.flatnonzero(dones)):
            turns = min(info["episode"]["l"], len(info["map"]))
            self._ended = np.vstack([self._ended, np.append(info["map"], np.int16(turns))])
        return fields, rewards, dones, infos

    def after_update(self, share_done: float) -> bool:
        if len(self._ended) >= self._config.games:
            grids, self._turns = self._ended[:, :-1], self._ended[:, -1].astype(np.float64)
            # It slows down as the agent does, so that the two settle together.
            rate = self._config.rate * max(1 - share_done, 0)
            self._learner.learn(grids.astype(np.int8), self._turns, rate)
            self._ended = self._ended[:0]
            self._deal_anew()
        return False

    def scalars(self) -> dict[str, float]:
        rules, weights = self.base.engine.rules, self._placer.weights
        table = spots(rules)
        chances = weights / table.per_kind(weights)
        ships = chances * np.bincount(table.ship_kinds)[table.kinds] / len(rules.fleet)
        own = {
            "placer/entropy": -float(ships @ np.log(chances)),
            "placer/rim_share": float(ships @ (margins(rules)[1] == 0)),
        }
        if len(self._turns):
            own["placer/turns"] = float(self._turns.mean())
        return own

    def write_files(self, folder: Path) -> None:
        save_placer(folder / PLACER_FILE, self._placer, "trained in self-play")

    def state(self) -> Fields:
        own: Fields = {"logits": self._learner.logits, "ended": self._ended, "turns": self._turns}
        return {f"placer/{name}": array for name, array in own.items()}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._learner.logits[:] = state["placer/logits"]
        self._ended, self._turns = state["placer/ended"], state["placer/turns"]
        self._deal_anew()
