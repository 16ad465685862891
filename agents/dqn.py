"""SB3's DQN with masks in all four places: warm-up, exploration, the greedy choice, the target."""

import copy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3 import DQN as StockDQN
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor
from torch.nn import functional

from battleship.agents.config import DQNConfig
from battleship.agents.network import MASKED, Network, occupancy_loss
from battleship.agents.optimiser import Optimiser


class MaskedQ(QNetwork):
    """Q values, with fired cells at MASKED. The mask is read from the observation."""

    def __init__(self, network: Network, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        del self.q_net
        self.network = network

    def forward(self, obs: Any) -> Tensor:
        return self.network(obs).scores.masked_fill(~self.network.unfired(obs), MASKED)


class Policy(DQNPolicy):
    """SB3's policy interface on a `Network` and a copy of it, the target."""

    def __init__(self, seen: Any, actions: Any, rate: Any, network: Network) -> None:
        self._unbuilt = [copy.deepcopy(network), network]  # SB3 asks for the online one first
        super().__init__(seen, actions, rate, net_arch=[])

    def make_q_net(self) -> MaskedQ:
        arguments = self._update_features_extractor(self.net_args)
        return MaskedQ(self._unbuilt.pop(), **arguments).to(self.device)


class DQN(StockDQN):
    """Double, dueling, n-step DQN. `predict` is always greedy."""

    def __init__(self, env: VecEnv, optimiser: Optimiser, config: DQNConfig) -> None:
        self.optimiser, self.config = optimiser, config
        super().__init__(
            Policy,
            env,
            buffer_size=config.buffer,
            learning_starts=0,
            batch_size=config.minibatch,
            gamma=config.gamma,
            train_freq=1,
            n_steps=config.n_step,
            policy_kwargs={"network": optimiser.network},
            device=optimiser.network.device,
        )

    def _on_step(self) -> None:
        """SB3 would set epsilon and copy the target here. Ours follow the whole run's steps."""

    def epsilon(self) -> float:
        """The chance of a random shot: 1 in the warm-up, then falling in a line."""
        config = self.config
        if self.num_timesteps < config.warmup:
            return 1.0
        ends = [0, max(config.epsilon_share * self.optimiser.steps, 1)]
        return float(
            np.interp(self.num_timesteps, ends, [config.epsilon_start, config.epsilon_end])
        )

    def _sample_action(self, *args: Any, **kwargs: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each env draws its own epsilon, and explores among its unfired cells."""
        observations = torch.as_tensor(self._last_obs, device=self.device)
        with torch.no_grad():
            q = self.q_net(observations)
        random = torch.rand_like(q).masked_fill(~self.optimiser.network.unfired(observations), -1)
        explore = torch.rand_like(q[:, :1]) < self.epsilon()
        actions = torch.where(explore, random, q).argmax(1).cpu().numpy()
        return actions, actions

    @torch.no_grad()
    def targets(self, batch: ReplayBufferSamples) -> Tensor:
        """The n-step return, then the target network's value of the best unfired cell."""
        later = self.q_net_target(batch.next_observations)
        chooser = self.q_net(batch.next_observations) if self.config.double else later
        best = later.gather(1, chooser.argmax(1, keepdim=True))
        best = best * (best > MASKED)  # a full board has no next shot
        discounts = self.gamma if batch.discounts is None else batch.discounts
        return (batch.rewards + (1 - batch.dones) * discounts * best)[:, 0]

    def train(self, gradient_steps: int = 0, batch_size: int = 0) -> None:
        """Replay `replay_ratio` samples for each new step, however many envs there are."""
        config, buffer, done = self.config, self.replay_buffer, self.num_timesteps
        assert buffer is not None
        # Counting what the buffer holds lets it fill again after a resume or a new stage.
        if buffer.size() * self.n_envs < config.warmup and not buffer.full:
            return
        rate = config.replay_ratio / config.minibatch
        for update in range(int((done - self.n_envs) * rate), int(done * rate)):
            batch = buffer.sample(config.minibatch)
            outputs = self.optimiser.network(batch.observations)
            chosen = outputs.scores.gather(1, batch.actions.long())[:, 0]
            losses = {"q": (1.0, functional.smooth_l1_loss(chosen, self.targets(batch)))}
            if config.occupancy_weight:
                error = occupancy_loss(outputs, batch.observations)
                losses["occupancy"] = (config.occupancy_weight, error)
            self.optimiser.step(done, losses)
            if update % config.target_every == 0:
                self.q_net_target.load_state_dict(self.q_net.state_dict())
