"""Any model as a player: a torch module, a NumPy function or a Stable-Baselines3 model."""

import io
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from math import prod
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.save_util import load_from_zip_file
from torch import Tensor, nn

from battleship.agents.algorithms.sb3_internals import saw_normalised_inputs
from battleship.agents.networks.network import BoardNetwork
from battleship.agents.player import Scorer, TorchPlayer
from battleship.envs.observations import Observer, ObsLike
from battleship.game.benchmark_returns import allows_a_mask
from battleship.game.histories import Histories
from battleship.game.rules import Rules
from battleship.game.strategy import MakesPlayers
from battleship.support.errors import BattleshipError, ModelError
from battleship.support.files import user_path
from battleship.support.generators import global_generators_kept
from battleship.support.parts import place, summary, title_of, wanted

# Nothing is trained further, so these need not be unpickled; a pickled lambda may even crash.
UNUSED = ("learning_rate", "lr_schedule", "clip_range", "clip_range_vf", "exploration_schedule")


@contextmanager
def _only_playing(module: nn.Module) -> Iterator[None]:
    """In `eval()` mode and without gradients. Whatever it caches meanwhile can still train."""
    modes = [(each, each.training) for each in module.modules()]
    with suppress(NotImplementedError):  # an exported program has one mode
        module.eval()
    try:
        with torch.inference_mode(False), torch.no_grad():
            yield
    finally:
        for each, mode in modes:
            each.training = mode


def _for(module: nn.Module, tensor: Tensor) -> Tensor:
    """A copy on the module's device, and of its type of number."""
    own = (t for t in chain(module.parameters(), module.buffers()) if t.is_floating_point())
    return tensor.to(next(own, tensor), copy=True)


def _our_network(policy: BasePolicy) -> BoardNetwork | None:
    network = getattr(getattr(policy, "q_net", policy), "network", None)
    return network if isinstance(network, BoardNetwork) else None


def _sb3_start(policy: Any) -> Callable[[int], Tensor] | None:
    """What gives a recurrent policy's state for so many new games."""
    if (network := _our_network(policy)) and network.has_memory:
        return network.start
    if lstm := getattr(policy, "lstm_actor", None):
        return lambda games: torch.zeros(games, 2, lstm.num_layers, lstm.hidden_size)
    return None


def _sb3_scores(policy: Any, seen: Tensor, state: Tensor) -> tuple[Any, Tensor]:
    """The logits or Q values of any policy of SB3 or sb3-contrib, and its next state."""
    seen = seen.reshape(-1, *policy.observation_space.shape)
    if network := _our_network(policy):
        return network.step(seen, state) if network.has_memory else (network(seen), state)
    if hasattr(policy, "quantile_net"):
        return policy.quantile_net(seen).mean(1), state
    if hasattr(policy, "q_net"):
        return policy.q_net(seen), state
    if hasattr(policy, "lstm_actor"):
        pair = state.permute(1, 2, 0, 3).contiguous().unbind()  # each [layer, game, unit]
        chances, pair = policy.get_distribution(seen, pair, seen.new_zeros(len(seen)))
        return chances.distribution.logits, torch.stack(pair).permute(2, 0, 1, 3)
    if hasattr(policy, "get_distribution"):
        return policy.get_distribution(seen).distribution.logits, state
    return policy.action_net(policy.extract_features(seen, policy.features_extractor)), state  # ARS


@dataclass(eq=False, repr=False)
class Policy(MakesPlayers):
    """Any model as a player, for `evaluate`, `duel`, `record`, `report` and the browser.

    It fires at its best unfired cell, plays many games at once, and has a heatmap: the softmax of
    its scores. Under POPGym's rules it gets no mask, as not repeating a shot is the task there.

    Args:
        model: A torch module from a batch of observations to `[game, cell]` scores, or to a tuple
            that starts with them. Or a function of NumPy `(observations, masks)` that gives such
            scores. Or a Stable-Baselines3 model with discrete actions.
        obs: The observation that it was trained on: a name, or your own function or class. It is
            `deduced` unless you say otherwise, but an SB3 model must have it named.
        normalize: The `VecNormalize` that an SB3 model was trained under, or the file that it
            saved. A model that still has its env brings its own.

    Example:
        ```python
        player = battleship.Policy(torch.nn.Sequential(Flatten(), Linear(400, 100)), obs="raw")
        print(battleship.evaluate([player], games=100))
        ```
    """

    model: Any
    obs: ObsLike | None = None
    normalize: Any = None

    def __post_init__(self) -> None:
        model, self.__name__ = self.model, title_of(self.model)
        if isinstance(model, BaseAlgorithm):
            self.normalize = self.normalize or model.get_vec_normalize_env()
            _require_statistics(self.__name__, vars(model), self.normalize, "Pass normalize=")
            self.model = model.policy
        elif isinstance(model, type) or not callable(model):
            raise BattleshipError(
                f"A Policy takes a torch module, a function or an SB3 model, not {model!r:.60}."
            )
        if self.obs is None and isinstance(self.model, BasePolicy):
            raise BattleshipError("An SB3 model doesn't say what it was shown. Name it with obs=")
        if isinstance(self.normalize, str | os.PathLike):
            self.normalize = _read_statistics(self.normalize)

    def __call__(self, rules: Rules, seed: int = 0) -> TorchPlayer:
        """The player for these rules."""
        obs, policy = "deduced" if self.obs is None else self.obs, self.model
        options: dict[str, Any] = {"strict": True}
        if isinstance(policy, BasePolicy):
            self._require_fit(Observer(obs, Histories(rules, 1)).shape, rules)
            q_values = hasattr(policy, "q_net") or hasattr(policy, "quantile_net")
            strict = not hasattr(_our_network(policy), "spec")  # ours play as their checkpoints do
            options = {"strict": strict, "q_values": q_values, "start": _sb3_start(policy)}
        masked = allows_a_mask(rules)
        player = TorchPlayer(self._scorer(rules), rules, seed, obs, mask=masked, **options)
        player.heatmap([])  # so that a model that doesn't fit is refused before any game
        return player

    def _require_fit(self, shape: tuple[int, ...], rules: Rules) -> None:
        space, actions = self.model.observation_space, self.model.action_space
        if not isinstance(space, Box) or actions != Discrete(rules.cells):
            raise BattleshipError(
                f"{self.__name__} takes observations of {space.shape} and actions of {actions}, "
                f"and this board needs Discrete({rules.cells}). Pass its rules with env="
            )
        if space.shape not in (shape, (prod(shape),)):
            raise BattleshipError(
                f"{self.__name__} takes observations of {space.shape}, and its obs gives {shape}."
            )

    def _ask(self, seen: Tensor, state: Tensor, masks: NDArray[np.bool_]) -> tuple[Any, Tensor]:
        model = self.model
        if self.normalize is not None:
            flat = seen.numpy().reshape(-1, *self.normalize.observation_space.shape)
            seen = torch.from_numpy(self.normalize.normalize_obs(flat))
        if not isinstance(model, nn.Module):
            return model(seen.numpy(), masks), state
        with _only_playing(model):
            if isinstance(model, BasePolicy):
                return _sb3_scores(model, _for(model, seen), state.to(model.device, copy=True))
            return model(_for(model, seen)), state

    def _scorer(self, rules: Rules) -> Scorer:
        def scores(seen: Tensor, state: Tensor, masks: NDArray[np.bool_]) -> tuple[Tensor, Tensor]:
            try:
                answer, after = self._ask(seen, state, masks.copy())
                answer = answer[0] if isinstance(answer, tuple) else answer
                given = (
                    answer.cpu() if isinstance(answer, Tensor) else torch.tensor(np.array(answer))
                )
            except Exception as error:
                raise ModelError(
                    f"{self.__name__} raised {summary(error)}{place(error)}, on observations of "
                    f"the shape {tuple(seen.shape)}. Is obs= the one that it was trained on?"
                ) from error
            if given.shape != (len(seen), rules.cells):
                raise ModelError(
                    f"{self.__name__} gave scores of the shape {tuple(given.shape)}, not "
                    f"[game, cell] = {(len(seen), rules.cells)}. Cell (x, y) is x + width * y."
                )
            if given.isnan().numpy()[masks].any():
                raise ModelError(f"{self.__name__} gave NaN as the score of a cell.")
            # A model may mask with infinities of its own.
            return given.double().nan_to_num(0.0, 1e300, -1e300), after.to(state.device)

        return scores


def _require_statistics(name: str, attributes: dict[str, Any], given: Any, cure: str) -> None:
    if given is None and saw_normalised_inputs(attributes):
        raise BattleshipError(
            f"{name} was trained under VecNormalize, and needs the statistics that "
            f"VecNormalize.save wrote. {cure}STATS.pkl"
        )


def _read_statistics(path: str | os.PathLike[str]) -> Any:
    try:
        statistics = pickle.loads(user_path(path).read_bytes())
        statistics.normalize_obs  # noqa: B018
    except Exception as error:  # unpickling can raise anything
        raise BattleshipError(f"Cannot load {path} as a VecNormalize ({summary(error)}).") from None
    return statistics


def policy_in_zip(path: str, data: bytes, obs: str, statistics: str | None = None) -> Policy:
    """The player that `sb3:MODEL.zip@OBS` names. Loading it unpickles, which runs code."""
    try:
        with global_generators_kept(), torch.random.fork_rng(devices=[]):
            stored: Any
            weights: Any
            stored, weights, _ = load_from_zip_file(
                io.BytesIO(data), custom_objects=dict.fromkeys(UNUSED), device="cpu"
            )
            kind, spaces = (
                stored["policy_class"],
                (stored["observation_space"], stored["action_space"]),
            )
            policy = kind(
                *spaces,
                *wanted(kind, lr_schedule=lambda _: 0.0).values(),
                **stored["policy_kwargs"],
            )
            policy.load_state_dict(weights["policy"])
    except Exception as error:  # unpickling can raise anything
        raise BattleshipError(f"Cannot load {path} as an SB3 model ({summary(error)}).") from None
    _require_statistics(path, stored, statistics, f"Write sb3:{path}@{obs}@")
    player = Policy(policy, obs, statistics)
    player.__name__ = path
    return player
