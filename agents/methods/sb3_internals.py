"""All that the kit needs of Stable-Baselines3's private attributes and methods."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3 import DQN
from stable_baselines3.common.base_class import BaseAlgorithm


def continue_games(model: BaseAlgorithm, observations: Any, starts: NDArray[np.bool_]) -> None:
    """Let `learn` go on with the games in progress. By itself it would reset the env."""
    model._last_obs, model._last_episode_starts = observations, starts


def last_observations(model: BaseAlgorithm) -> Any:
    """What each env showed when training stopped, or None before any training."""
    return model._last_obs


class ExploringDQN(DQN):
    """SB3's DQN, less its own exploration and its schedule for the target network."""

    def explore(self, observations: Any) -> NDArray[np.int64]:
        """The action to take in each game."""
        raise NotImplementedError

    def _sample_action(self, *args: Any, **kwargs: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        actions = self.explore(self._last_obs)
        return actions, actions

    def _on_step(self) -> None:
        pass
