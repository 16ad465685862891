"""The experiments. Each changes the games from outside, and a key of the config switches it on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from battleship.agents.training.env import Fields, Practice, Wrapper
from battleship.envs.controls import CONTROLS
from battleship.envs.engine import PLAYING
from battleship.envs.events import Integers
from battleship.envs.map_source import MapSource
from battleship.envs.rewards import Floats
from battleship.game.dealing import WATER
from battleship.game.mapfile import save_maps
from battleship.game.placers import generate_maps
from battleship.game.strategy import HasHeatmap

REVEAL_ENDS = 0.6  # the share of the run by which nothing is shown, however the agent does
REVEAL_STEP = 0.1


class FrozenMap(Wrapper):
    """`frozen_map`: every game has the same map, which the run's folder keeps."""

    def __init__(self, inner: Practice, seed: int) -> None:
        super().__init__(inner)
        self._maps = generate_maps(
            1, seed, self.engine.rules, "training", self.engine.map_source.placer
        )
        self.engine.map_source = MapSource(self.engine.rules, self._maps)

    def write_files(self, folder: Path) -> None:
        super().write_files(folder)
        save_maps(folder / "frozen_map.json", self._maps)


class Stage(Wrapper):
    """`curriculum`: logs which of the games this is."""

    def __init__(self, inner: Practice, number: int) -> None:
        super().__init__(inner)
        self._number = number

    def scalars(self) -> dict[str, float]:
        return super().scalars() | {"schedule/stage": self._number}


class Unmasked(Wrapper):
    """`mask=false`: the agent may fire anywhere."""

    def observe(self) -> Fields:
        fields = super().observe()
        return fields | {"mask": np.ones_like(fields["mask"])}


class Aim(Wrapper):
    """`actions`: the agent sees and fires through other controls."""

    def __init__(self, inner: Practice, actions: str) -> None:
        super().__init__(inner)
        self.controls = CONTROLS[actions](self.engine.histories)

    def observe(self) -> Fields:
        fields, rules, view = super().observe(), self.engine.rules, self.controls.view
        labels = fields["ships"].reshape(-1, 1, rules.height, rules.width)
        return {
            "planes": view(fields["planes"]),
            "mask": self.controls.masks(),
            "ships": view(labels).reshape(len(labels), -1),
        }

    def fire(self, actions: Integers) -> Floats:
        return super().fire(self.controls.cells(actions))


class Taught(Wrapper):
    """`agent=distill`: adds the label `teacher`, its score for each cell."""

    def __init__(self, inner: Practice, teacher: HasHeatmap) -> None:
        super().__init__(inner)
        self._teacher = teacher
        self._advice = np.zeros(self.engine.ships.shape, dtype=np.float32)
        self._advised = np.full_like(self.engine.histories.counters, -2)

    def observe(self) -> Fields:
        histories = self.engine.histories
        changed = (self._advised != histories.counters).any(axis=1)
        for game in np.flatnonzero(changed & (self.engine.status == PLAYING)).tolist():
            self._advice[game] = np.transpose(self._teacher.heatmap(histories.shots(game))).ravel()
        self._advised[:] = histories.counters
        return super().observe() | {"teacher": self._advice.copy()}


class Reveal(Wrapper):
    """`reveal`: one more plane shows each ship cell with chance `visibility`, which fades."""

    def __init__(self, inner: Practice, seed: int) -> None:
        super().__init__(inner)
        self.visibility = 1.0
        self.trial: list[int] = []  # turns of the games since `visibility` was last judged
        self._fog = np.random.default_rng(seed).random((1021, self.engine.rules.cells))

    def observe(self) -> Fields:
        fields, ships = super().observe(), self.engine.ships
        # A map picks its row of fog, so the same cells stay visible through a game.
        rows = ships @ np.arange(ships.shape[1]) ** 2 % len(self._fog)
        shown, planes = (ships != WATER) & (self._fog[rows] < self.visibility), fields["planes"]
        added = shown.reshape(len(planes), 1, *planes.shape[2:])
        return fields | {"planes": np.concatenate([planes, added], axis=1)}

    def fire(self, actions: Integers) -> Floats:
        rewards = super().fire(actions)
        if self.visibility:
            self.trial += self.engine.turns[self.engine.status != PLAYING].tolist()
        return rewards

    def between_updates(self, share_done: float) -> bool:
        """Show less once the agent wins about as fast as what it is shown allows.

        The bar runs from 1.5 times a perfect game, with all shown, to 60% of the board.
        """
        super().between_updates(share_done)
        rules = self.engine.rules
        if len(self.trial) >= len(self.engine):
            bar = np.interp(self.visibility, [0, 1], [0.6 * rules.cells, 1.5 * sum(rules.fleet)])
            self.visibility -= REVEAL_STEP * bool(np.mean(self.trial) <= bar)
            self.trial.clear()
        self.visibility = max(min(self.visibility, 1 - share_done / REVEAL_ENDS), 0.0)
        return True

    def scalars(self) -> dict[str, float]:
        return super().scalars() | {"schedule/visibility": self.visibility}

    def state(self) -> Fields:
        return super().state() | {"reveal": np.array([self.visibility, *self.trial])}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().restore(state)
        self.visibility, *self.trial = state["reveal"].tolist()

    def inherit(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().inherit(state)
        self.visibility = float(state["reveal"][0])
