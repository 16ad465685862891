"""Wrappers that add to what the games show: a teacher's advice, and a view of the ships."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from battleship.agents.training.env import AnyEnv, Fields, TrainingWrapper
from battleship.envs.engine import PLAYING
from battleship.game.dealing import WATER
from battleship.game.strategy import HasHeatmap

REVEAL_ENDS = 0.6  # the share of the run by which nothing is shown, however the agent does
REVEAL_STEP = 0.1


class TeacherLabels(TrainingWrapper):
    """`agent=distill`: adds the label `teacher`, its score for each cell."""

    def __init__(self, venv: AnyEnv, teacher: HasHeatmap) -> None:
        self._teacher = teacher
        super().__init__(venv)

    def observation(self, fields: Fields) -> Fields:
        engine = self.base.engine
        advice = np.zeros(engine.ships.shape, dtype=np.float32)
        for game in np.flatnonzero(engine.status == PLAYING).tolist():
            advice[game] = np.transpose(self._teacher.heatmap(engine.histories.shots(game))).ravel()
        return fields | {"teacher": advice}


class Reveal(TrainingWrapper):
    """`reveal`: one more plane shows each ship cell with chance `visibility`, which fades."""

    def __init__(self, venv: AnyEnv, seed: int) -> None:
        self.visibility = 1.0
        self.turns: list[int] = []  # of the games since `visibility` was last judged
        self._fog = np.random.default_rng(seed).random((1021, venv.base.engine.rules.cells))
        super().__init__(venv)

    def observation(self, fields: Fields) -> Fields:
        ships, rules = self.base.engine.ships, self.base.engine.rules
        # A map picks its row of fog, so the same cells stay visible through a game.
        rows = ships @ np.arange(ships.shape[1]) ** 2 % len(self._fog)
        shown = (ships != WATER) & (self._fog[rows] < self.visibility)
        added = self.base.controls.view(shown.reshape(-1, 1, rules.height, rules.width))
        return fields | {"planes": np.concatenate([fields["planes"], added], axis=1)}

    def step_wait(self) -> VecEnvStepReturn:
        fields, rewards, dones, infos = super().step_wait()
        for info in (infos[game] for game in np.flatnonzero(dones)):
            if self.visibility:
                self.turns.append(info["episode"]["l"])
            if last := info.get("terminal_observation"):  # its map is gone, so it shows nothing
                last["planes"] = np.pad(last["planes"], ((0, 1), (0, 0), (0, 0)))
        return fields, rewards, dones, infos

    def after_update(self, share_done: float) -> bool:
        """Show less once the agent wins about as fast as what it is shown allows.

        The bar runs from 1.5 times a perfect game, with all shown, to 60% of the board.
        """
        rules, before = self.base.engine.rules, self.visibility
        if len(self.turns) >= self.num_envs:
            bar = np.interp(self.visibility, [0, 1], [0.6 * rules.cells, 1.5 * sum(rules.fleet)])
            if np.mean(self.turns) <= bar:
                self.visibility -= REVEAL_STEP
            self.turns.clear()
        self.visibility = max(min(self.visibility, 1 - share_done / REVEAL_ENDS), 0.0)
        return self.visibility != before

    def scalars(self) -> dict[str, float]:
        return {"schedule/visibility": self.visibility}

    def state(self) -> Fields:
        return {"reveal": np.array([self.visibility, *self.turns])}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self.visibility, *self.turns = state["reveal"].tolist()

    def continue_from(self, earlier: AnyEnv) -> None:
        self.visibility = next(w.visibility for w in earlier.wrappers if isinstance(w, Reveal))
