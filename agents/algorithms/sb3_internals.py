"""All that the kit needs of Stable-Baselines3's private attributes and methods."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from stable_baselines3 import DQN
from stable_baselines3.common.base_class import BaseAlgorithm

from battleship.agents.algorithms.optimiser import Optimiser


class ReloadableModel(BaseAlgorithm):
    """Lets a model with our network and optimiser save, load and learn on as any SB3 model does."""

    config: Any
    optimiser: Optimiser
    max_grad_norm: float
    in_a_run = False  # a run calls `learn` for each rollout, on a schedule of its own

    def _setup_model(self) -> None:
        super()._setup_model()  # type: ignore[safe-super]
        if "optimiser" not in vars(self):  # it was loaded from a zip
            self.optimiser = Optimiser(self.policy_kwargs["network"], self.config)
        self.policy.optimizer = self.optimiser.method

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "optimiser", "in_a_run"]

    @classmethod
    def load(cls, *args: Any, **kwargs: Any) -> Self:
        """SB3's `load`. It calls the constructor with SB3's own arguments, so it is lent SB3's."""
        stock = next(c for c in cls.__mro__ if not issubclass(c, ReloadableModel))
        lender = type(cls.__name__, (cls,), {"__init__": stock.__init__})
        model = super(ReloadableModel, lender).load(*args, **kwargs)  # type: ignore[misc]
        model.__class__ = cls
        return model

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        """SB3's `set_env`, for any number of games."""
        before, self.n_envs = self.n_envs, getattr(env, "num_envs", 1)
        super().set_env(env, force_reset)
        if self.n_envs != before:
            self.replay_buffer: Any = None
            self._setup_model()

    def _setup_learn(self, *args: Any, **kwargs: Any) -> Any:
        last_step, callback = super()._setup_learn(*args, **kwargs)
        if not self.in_a_run:
            self.optimiser.start, self.optimiser.steps = self.num_timesteps, last_step
        return last_step, callback

    def peak_rate(self) -> float:
        """The model's `learning_rate`, which our schedule rises to and falls from."""
        rate = self.learning_rate
        return rate(self._current_progress_remaining) if callable(rate) else rate

    def continue_games(self, observations: Any, starts: NDArray[np.bool_]) -> None:
        """Let `learn` go on with the games in progress. By itself it would reset the env."""
        self._last_obs, self._last_episode_starts = observations, starts

    def games_starting(self) -> Any:
        """Whether each env shows the first observation of a game."""
        return self._last_episode_starts


def saw_normalised_inputs(attributes: Mapping[str, Any]) -> bool:
    """Whether a model with these attributes was trained under VecNormalize."""
    seen, original = attributes.get("_last_obs"), attributes.get("_last_original_obs")
    if not isinstance(original, np.ndarray):
        return False
    if "buffer_size" not in attributes:
        return True
    # An off-policy model keeps an original either way. But centred inputs leave their bounds.
    if not isinstance(seen, np.ndarray):
        return False
    space = attributes["observation_space"]
    return bool(seen.min() < 0 <= original.min()) or not all(map(space.contains, seen))


class ExploringDQN(DQN):
    """SB3's DQN, less its own exploration and its schedule for the target network."""

    def _setup_model(self) -> None:
        with warnings.catch_warnings():  # it warns of the schedule that we don't use
            warnings.filterwarnings("ignore", "The number of environments used is greater")
            super()._setup_model()

    def explore(self, observations: Any) -> NDArray[np.int64]:
        """The action to take in each game."""
        raise NotImplementedError

    def _sample_action(self, *args: Any, **kwargs: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        actions = self.explore(self._last_obs)
        return actions, actions

    def _on_step(self) -> None:
        pass
