"""Munchausen DQN (Vieillard, Pietquin and Geist, 2020), on SB3's DQN.

It has masks in all four places: the warm-up, exploration, the greedy choice and the target.
"""

import copy
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from gymnasium.spaces import Dict
from numpy.typing import NDArray
from pydantic import Field
from stable_baselines3.common.buffers import DictReplayBuffer, NStepReplayBuffer
from stable_baselines3.common.type_aliases import DictReplayBufferSamples
from stable_baselines3.common.utils import obs_as_tensor
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor
from torch.nn import functional

from battleship.agents.algorithms.base import Algorithm, Settings, Setup
from battleship.agents.algorithms.policy import NoFeatures, gumbel_noise, planes_and_mask
from battleship.agents.algorithms.sb3_internals import ExploringDQN
from battleship.agents.config import Count, Rate, Ratio, Share, TrainConfig, Weight
from battleship.agents.networks.network import MASKED, Head, Network
from battleship.support.errors import BattleshipError


@dataclass(frozen=True, kw_only=True)
class DQNSettings(Settings):
    buffer: Count
    warmup: Count
    replay_ratio: Ratio
    n_step: Annotated[int, Field(ge=1, le=1000)]
    munchausen: Share = 0.0  # a file that leaves these out gets plain DQN
    temperature: Weight = 0.0
    huber: Rate = 1.0
    double: bool
    dueling: bool
    centre: Literal["best", "mean"] = "mean"
    target_every: Count
    epsilon_start: Share
    epsilon_end: Share
    epsilon_share: Share

    def __post_init__(self) -> None:
        if self.buffer < self.envs * (self.n_step + 1):
            raise BattleshipError("agent.buffer must hold n_step + 1 steps of every env.")
        if self.munchausen and not self.temperature:
            raise BattleshipError("agent.temperature=0 is plain DQN. Add agent.munchausen=0.")

    @property
    def head(self) -> Head:
        if not self.dueling:
            return "q"
        return "dueling" if self.centre == "mean" else "dueling-best"

    @property
    def steps_kept(self) -> tuple[int, str]:
        return self.buffer, "agent.buffer"

    def for_a_dry_run(self, games: int) -> Self:
        small = replace(self, envs=games, buffer=games * (self.n_step + 8))
        return replace(Settings.for_a_dry_run(small, games), warmup=1, replay_ratio=1)

    def check(self, config: TrainConfig, has_memory: bool) -> None:
        config.require_plain_game(has_memory)

    def idle_keys(self) -> dict[str, str]:
        idle = super().idle_keys()
        if not self.dueling:
            idle["centre"] = "agent.dueling=true"
        if self.epsilon_start == self.epsilon_end:
            idle["epsilon_share"] = "agent.epsilon_start to differ from agent.epsilon_end"
        if not self.gamma:
            idle |= dict.fromkeys(("n_step", "double"), "agent.gamma above 0")
        return idle


class NStepBuffer(DictReplayBuffer):
    """SB3's own buffers have either named fields or n-step returns, and not both.

    A return sums up to `n_steps` rewards, and stops at a game's end or at the newest step.
    """

    def __init__(self, *args: Any, n_steps: int, gamma: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.n_steps, self.gamma = n_steps, gamma

    def sample(self, batch_size: int, env: Any = None) -> DictReplayBufferSamples:  # type: ignore[override]
        starts = np.random.randint(self.size(), size=batch_size)  # noqa: NPY002 - as SB3 does
        envs = np.random.randint(self.n_envs, size=batch_size)  # noqa: NPY002
        ages = np.arange(self.n_steps)
        rows = (starts[:, None] + ages) % self.buffer_size
        stops = (self.dones[rows, envs[:, None]] > 0) | (rows == (self.pos - 1) % self.buffer_size)
        stops[:, -1] = True
        lengths = stops.argmax(axis=1) + 1
        weights = self.gamma**ages * (ages < lengths[:, None])
        returns = (self.rewards[rows, envs[:, None]] * weights).sum(axis=1)
        last = rows[np.arange(len(rows)), lengths - 1]
        won = self.dones[last, envs] * (1 - self.timeouts[last, envs])  # a cap is no end

        def shown(fields: dict[str, NDArray[Any]], steps: NDArray[np.int64]) -> dict[str, Tensor]:
            return {key: self.to_torch(field[steps, envs], False) for key, field in fields.items()}

        def column(values: NDArray[Any]) -> Tensor:
            return self.to_torch(values.astype(np.float32)[:, None])

        return DictReplayBufferSamples(
            shown(self.observations, starts),
            self.to_torch(self.actions[starts, envs]),
            shown(self.next_observations, last),
            column(won),
            column(returns),
            column(self.gamma**lengths),
        )


class MaskedQ(QNetwork):
    """Q values, with fired cells at MASKED."""

    def __init__(self, network: Network, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        del self.q_net
        self.network = network

    def forward(self, obs: Any) -> Tensor:
        planes, mask = planes_and_mask(self.network, obs)
        return self.network(planes).scores.masked_fill(~mask, MASKED)


class QPolicy(DQNPolicy):
    """SB3's policy interface on a `Network` and a copy of it, the target."""

    def __init__(self, space: Any, actions: Any, lr_schedule: Any, network: Network) -> None:
        self._unbuilt = [copy.deepcopy(network), network]  # SB3 asks for the online one first
        super().__init__(
            space, actions, lr_schedule, net_arch=[], features_extractor_class=NoFeatures
        )

    def make_q_net(self) -> MaskedQ:
        extractor = self.make_features_extractor()
        arguments = self.net_args | {"features_extractor": extractor, "features_dim": 1}
        return MaskedQ(self._unbuilt.pop(), **arguments).to(self.device)


class DQN(Algorithm, ExploringDQN):
    """Dueling, n-step DQN with the Munchausen term. `predict` is always greedy."""

    Settings = DQNSettings
    defaults = "dqn"

    def __init__(self, setup: Setup) -> None:
        shared, config = self.model_keywords(setup), setup.config
        has_fields = isinstance(setup.env.observation_space, Dict)
        super().__init__(
            QPolicy,
            buffer_size=config.buffer,
            replay_buffer_class=NStepBuffer if has_fields else NStepReplayBuffer,
            replay_buffer_kwargs={"n_steps": config.n_step, "gamma": config.gamma},
            learning_starts=config.warmup,
            train_freq=1,
            target_update_interval=config.target_every,
            exploration_initial_eps=config.epsilon_start,
            exploration_final_eps=config.epsilon_end,
            exploration_fraction=config.epsilon_share,
            **shared,
        )
        self._played = self._updates = 0  # its own, as several rules' models may take turns

    def predict(
        self, observation: Any, *args: Any, action_masks: Any = None, **kwargs: Any
    ) -> tuple[NDArray[Any], Any]:
        """As SB3's. An observation of your own needs `action_masks`, as MaskablePPO takes them."""
        if action_masks is None:
            return super().predict(observation, *args, **kwargs)
        planes, many = self.policy.obs_to_tensor(observation)
        planes, mask = planes_and_mask(self.optimiser.network, planes, action_masks)
        with torch.no_grad():
            actions = self.q_net({"planes": planes, "mask": mask}).argmax(1).cpu().numpy()
        return actions if many else actions.squeeze(0), None

    def scalars(self) -> dict[str, float]:
        return {"schedule/epsilon": self.epsilon()}

    def epsilon(self) -> float:
        """The chance of a random shot: 1 in the warm-up, then falling in a line."""
        if self.num_timesteps < self.learning_starts:
            return 1.0
        steps = [0, max(self.exploration_fraction * self.optimiser.steps, 1)]
        chances = [self.exploration_initial_eps, self.exploration_final_eps]
        return float(np.interp(self.num_timesteps, steps, chances))

    @torch.no_grad()
    def explore(self, observations: Any) -> NDArray[np.int64]:
        """Each game draws from the softmax of Q, or with the chance epsilon from all its cells."""
        q = self.q_net(obs_as_tensor(observations, self.device))
        noise = gumbel_noise(q)
        at_random = torch.rand_like(q[:, :1]) < self.epsilon()
        scores = torch.where(at_random, noise, q + self.config.temperature * noise)
        return scores.masked_fill(q == MASKED, MASKED).argmax(1).cpu().numpy()

    @torch.no_grad()
    def targets(self, samples: Any) -> Tensor:
        """R + α max(τ log π(a | s), -1) + γⁿ Σ π(a' | s') (Q(s', a') - τ log π(a' | s')).

        R is the n-step return, Q the target network's, and π the softmax of Q / τ. The second term
        lowers the value of every action but the best, which widens the gaps between good cells.
        With τ = 0 the sum is the Q of the best unfired cell, as in plain DQN.
        """
        config, temperature = self.config, self.config.temperature
        later = self.q_net_target(samples.next_observations)
        chooser = self.q_net(samples.next_observations) if config.double else later
        if temperature:
            logs = (chooser / temperature).log_softmax(1)
            value = (logs.exp() * (later - temperature * logs)).sum(1, keepdim=True)
        else:
            value = later.gather(1, chooser.argmax(1, keepdim=True))
        value = value * (later > MASKED).any(1, keepdim=True)  # a full board has no next shot
        discounts = self.gamma if samples.discounts is None else samples.discounts
        target = samples.rewards + (1 - samples.dones) * discounts * value
        if config.munchausen:
            logs = (self.q_net_target(samples.observations) / temperature).log_softmax(1)
            taken = temperature * logs.gather(1, samples.actions.long())
            target += config.munchausen * taken.clamp(min=-1)
        return target[:, 0]

    def train(self, gradient_steps: int = 0, batch_size: int = 0) -> None:
        """Replay `replay_ratio` samples for each new step, however many envs there are."""
        config, buffer, network = self.config, self.replay_buffer, self.optimiser.network
        assert buffer is not None
        # Counting what the buffer holds lets it fill again after a resume or a new stage.
        if buffer.size() * self.n_envs < self.learning_starts and not buffer.full:
            return
        self._played += self.n_envs
        while self._updates < int(self._played * config.replay_ratio / self.batch_size):
            samples = buffer.sample(self.batch_size)
            targets = self.targets(samples)
            planes, mask = planes_and_mask(network, samples.observations)
            outputs = network.train()(planes)
            best = outputs.scores.detach().masked_fill(~mask, MASKED).amax(1)
            batch = self.batch_of(samples, targets, targets - best)
            chosen = outputs.scores.gather(1, batch.actions[:, None])[:, 0]
            losses = {"q": (1.0, functional.smooth_l1_loss(chosen, targets, beta=config.huber))}
            self.gradient_step(self.num_timesteps, losses, outputs, batch)
            network.eval()
            if self._updates % self.target_update_interval == 0:
                self.q_net_target.load_state_dict(self.q_net.state_dict())
            self._updates += 1
