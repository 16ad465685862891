"""The VecEnv that agents train in: it adds what only training may know."""

from collections import deque

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from battleship.agents.config import TrainConfig
from battleship.belief.batch import estimate_batch
from battleship.envs.engine import PLAYING
from battleship.envs.observations import Planes
from battleship.envs.rewards import TERMS
from battleship.envs.sb3 import BattleshipVecEnv
from battleship.game.board import Board
from battleship.game.dealing import WATER, generate_maps
from battleship.game.rules import Rules
from battleship.game.strategy import HasHeatmap

REVEAL_ENDS = 0.6  # the share of the run by which nothing is shown, however the agent does
REVEAL_STEP = 0.1


def frozen_map(config: TrainConfig, rules: Rules) -> list[Board]:
    """The one map of a `frozen_map` run."""
    return generate_maps(1, config.seed, rules, stream="training")


class TrainingEnv(BattleshipVecEnv):
    """Observations gain a last plane of labels for the occupancy head, which networks never read.

    SB3 stores it with the observation, so both stock buffers carry it. A `teacher`'s scores ride
    in the plane before it. With `reveal`, one more input plane shows each ship cell with chance
    `visibility`. Rewards are scaled so that the largest per-shot weight is 1; the logged returns
    are not.
    """

    def __init__(
        self, config: TrainConfig, rules: Rules, teacher: HasHeatmap | None = None
    ) -> None:
        self.config, self.teacher = config, teacher
        self._advice = np.zeros((config.agent.envs, rules.cells), dtype=np.float32)
        self._advised = np.full((config.agent.envs, 3), -2)
        self.visibility = float(config.reveal)
        self.recent: deque[dict[str, float]] = deque(maxlen=500)  # finished games
        self.trial: list[int] = []  # turns of the games since `visibility` was last judged
        self._fog = np.random.default_rng(config.seed).random((1021, rules.cells))
        maps = frozen_map(config, rules) if config.frozen_map else None
        super().__init__(
            config.agent.envs, rules, config.obs.name, config.reward, maps, config.actions
        )
        self._scale = max(abs(getattr(config.reward, term)) for term in TERMS[:-1]) or 1.0

    def observe(self) -> Planes:
        planes, ships = self.engine.observer.observe(), self.engine.ships != WATER
        extra = [np.where(self.engine.unfired(), ships, np.float32(-1))]
        if self.teacher is not None:
            extra.insert(0, self._ask(self.teacher))
        if self.config.reveal:
            # A map picks its row of fog, so the same cells stay visible through a game.
            rows = self.engine.ships @ np.arange(ships.shape[1]) ** 2 % len(self._fog)
            extra.insert(0, ships & (self._fog[rows] < self.visibility))
        added = np.stack(extra, axis=1).reshape(len(planes), -1, *planes.shape[2:])
        return self.controls.view(np.concatenate([planes, added], axis=1))

    def _ask(self, teacher: HasHeatmap) -> Planes:
        histories = self.engine.histories
        changed = (self._advised != histories.counters).any(axis=1) & (
            self.engine.status == PLAYING
        )
        for game in np.flatnonzero(changed).tolist():
            self._advice[game] = teacher.heatmap(histories.shots(game)).T.ravel()
        self._advised[:] = histories.counters
        return self._advice

    def _luck(self) -> Planes:
        """For each shot about to be fired: 1 if it will be a fresh hit, less the chance of that."""
        games, engine = np.arange(self.num_envs), self.engine
        chance = estimate_batch(engine.histories, games)[games, :, self._cells].sum(axis=1)
        hit = engine.ships[games, self._cells] != WATER
        return (hit - chance) * engine.unfired()[games, self._cells]

    def step_wait(self) -> VecEnvStepReturn:
        luck = self._luck() if self.config.expected_hits else 0
        observations, rewards, dones, infos = super().step_wait()
        rewards -= self.config.reward.hit * luck
        for game in np.flatnonzero(dones):
            episode, terms = infos[game]["episode"], infos[game]["terms"]
            self.recent.append(
                {"train/turns": episode["l"], "train/return": episode["r"]}
                | {f"reward/{term}": value for term, value in terms.items()}
            )
            if self.visibility:
                self.trial.append(episode["l"])
        return observations, rewards / self._scale, dones, infos

    def fade(self, progress: float) -> None:
        """Show less once the agent wins about as fast as what it is shown allows.

        The bar runs from 1.5 times a perfect game, with all shown, to 60% of the board.
        """
        rules = self.engine.rules
        if len(self.trial) >= self.num_envs:
            bar = np.interp(self.visibility, [0, 1], [0.6 * rules.cells, 1.5 * sum(rules.fleet)])
            self.visibility -= REVEAL_STEP * bool(np.mean(self.trial) <= bar)
            self.trial.clear()
        self.visibility = max(min(self.visibility, 1 - progress / REVEAL_ENDS), 0.0)
