"""Training a network with a memory: a state for each game, and minibatches in order.

Gradients flow back through one rollout, which goes on from the states that play had reached.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import Tensor

from battleship.agents.algorithms.policy import BoardPolicy, Choices, planes_and_mask
from battleship.agents.networks.network import BoardNetwork, Outputs

CHUNK = 8  # steps in one call of the network; between calls, the games that have ended drop out


def restarted(network: BoardNetwork, state: Tensor, starts: NDArray[np.bool_]) -> Tensor:
    """A copy of `state`, in which the games marked by `starts` begin anew."""
    state = state.clone()
    if len(games := np.flatnonzero(starts)):
        state[games] = network.start(len(games))
    return state


class MemoryPolicy(BoardPolicy):
    """In training it holds each game's state. `predict` is given them by its caller."""

    state = torch.empty(0)  # as it was before the observation that each game shows now
    first_state: Tensor  # the same, when the latest rollout began

    @torch.no_grad()
    def restart(self, starts: NDArray[np.bool_]) -> None:
        """Give the games that start now a new state."""
        if len(self.state) != len(starts):
            self.state = self.network.start(len(starts))
        self.state = restarted(self.network, self.state, starts)

    def _step(self, obs: Any, masks: Any, state: Tensor) -> tuple[Choices, Tensor, Tensor]:
        planes, mask = planes_and_mask(self.network, obs, masks)
        outputs, state = self.network.step(planes, state)
        return Choices(outputs.scores, mask, self.network.choices), outputs.value[:, None], state

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        choices, values, self.state = self._step(obs, action_masks, self.state)
        actions = choices.get_actions(deterministic)
        return actions, values, choices.log_prob(actions)

    def predict_values(self, obs: Any) -> Tensor:
        planes = obs["planes"] if isinstance(obs, dict) else obs
        return self.network.step(planes, self.state.clone())[0].value[:, None]

    @torch.no_grad()
    def predict(
        self,
        observation: Any,
        state: tuple[NDArray[Any], ...] | None = None,
        episode_start: NDArray[Any] | None = None,
        deterministic: bool = False,
        action_masks: NDArray[Any] | None = None,
    ) -> tuple[NDArray[Any], tuple[NDArray[Any], ...]]:
        """As RecurrentPPO's: pass back the state that it returned, or None for new games."""
        self.set_training_mode(False)
        obs, batched = self.obs_to_tensor(observation)
        if state is None:
            held = self.network.start(len(obs["planes"] if isinstance(obs, dict) else obs))
        else:
            held = torch.tensor(state[0], device=self.device)
        if episode_start is not None:
            held = restarted(self.network, held, episode_start)
        choices, _, held = self._step(obs, action_masks, held)
        actions = choices.get_actions(deterministic).cpu().numpy()
        return actions if batched else actions.squeeze(0), (held.cpu().numpy(),)


class StateKeeper(VecEnvWrapper):
    """Restarts a policy's states when their games end.

    A game that the turn cap stops is paid the value of what it would have seen next. SB3 does the
    same for other policies, but knows nothing of the state that this value needs.
    """

    def __init__(self, venv: VecEnv, policy: MemoryPolicy, gamma: float) -> None:
        super().__init__(venv)
        self._policy, self._gamma = policy, gamma

    def reset(self) -> Any:
        return self.venv.reset()

    @torch.no_grad()
    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        policy, ended = self._policy, np.flatnonzero(dones).tolist()
        if stopped := [game for game in ended if infos[game].pop("TimeLimit.truncated", False)]:
            last = [infos[game]["terminal_observation"] for game in stopped]
            planes = np.stack([seen["planes"] if isinstance(seen, dict) else seen for seen in last])
            shown = torch.as_tensor(planes, device=policy.device)
            outputs, _ = policy.network.step(shown, policy.state[stopped])
            rewards[stopped] += self._gamma * outputs.value.cpu().numpy()
        if ended:
            policy.restart(dones)
        return observations, rewards, dones, infos


def unroll(
    network: BoardNetwork, planes: Tensor, state: Tensor, starts: NDArray[np.bool_]
) -> Outputs:
    """The outputs for some envs' steps: all of the first env's in order, then the next env's.

    `starts` [env, step] marks each game's first step, and `state` is each env's before them all.
    The steps are cut into pieces of one game each, which run side by side, the longest first.
    """
    steps = starts.shape[1]
    firsts = np.flatnonzero(starts | (np.arange(steps) == 0))
    lengths = np.diff(firsts, append=starts.size)
    order = np.argsort(-lengths, kind="stable")
    firsts, lengths = firsts[order], lengths[order]
    state = restarted(network, state[firsts // steps], starts.ravel()[firsts])
    features, places = [], []
    for ages in np.split(np.arange(lengths[0])[:, None], range(CHUNK, lengths[0], CHUNK)):
        live = np.count_nonzero(lengths > ages[0])
        rows = firsts[:live] + np.minimum(ages, lengths[:live] - 1)  # padded with its last step
        chunk, state = network.remember(planes[torch.from_numpy(rows)], state[:live])
        features.append(chunk.flatten(0, 1))
        places.append(np.where(ages < lengths[:live], rows, starts.size).ravel())
    kept = torch.as_tensor(np.concatenate(places).argsort()[: starts.size], device=planes.device)
    return network.heads(torch.cat(features).index_select(0, kept))


def sequence_minibatches(buffer: Any, size: int) -> Iterator[tuple[Any, NDArray[np.int64]]]:
    """One pass over an SB3 buffer: about `size` steps at a time, and the envs that made them."""
    shuffled = np.random.permutation(buffer.n_envs)  # noqa: NPY002 - SB3 uses the global one
    parts = min(-(-buffer.n_envs * buffer.buffer_size // size), buffer.n_envs)
    for envs in np.array_split(shuffled, parts):

        def rows(array: Any, envs: NDArray[np.int64] = envs) -> Any:
            if isinstance(array, Mapping):
                return {name: rows(field) for name, field in array.items()}
            return buffer.to_torch(array.swapaxes(0, 1)[envs], copy=False).flatten(0, 1)

        arrays = [buffer.observations, buffer.actions, buffer.values, buffer.log_probs]
        arrays += [buffer.advantages, buffer.returns, buffer.action_masks]
        yield MaskableRolloutBufferSamples(*map(rows, arrays)), envs
