"""SB3's DQN with masks in all four places: warm-up, exploration, the greedy choice, the target."""

import copy
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Dict
from numpy.typing import NDArray
from stable_baselines3.common.utils import obs_as_tensor
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor
from torch.nn import functional

from battleship.agents.methods.base import Method, NoFeatures, Setup, planes_and_mask
from battleship.agents.methods.replay_buffer import NStepBuffer
from battleship.agents.methods.sb3_internals import ExploringDQN
from battleship.agents.networks.network import MASKED, Network


def _spread(scores: Tensor, mask: Tensor) -> Tensor:
    """The variance of each position's scores over its unfired cells, pooled over positions."""
    means = (scores * mask).sum(1, keepdim=True) / mask.sum(1, keepdim=True)
    return ((scores - means).square() * mask).sum() / mask.sum()


class MaskedQ(QNetwork):
    """Q values, with fired cells at MASKED."""

    def __init__(self, network: Network, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        del self.q_net
        self.network = network

    def forward(self, obs: Any) -> Tensor:
        planes, mask = planes_and_mask(self.network, obs)
        return self.network(planes).scores.masked_fill(~mask, MASKED)


class Policy(DQNPolicy):
    """SB3's policy interface on a `Network` and a copy of it, the target."""

    def __init__(self, space: Any, actions: Any, rate: Any, network: Network) -> None:
        self._unbuilt = [copy.deepcopy(network), network]  # SB3 asks for the online one first
        super().__init__(space, actions, rate, net_arch=[], features_extractor_class=NoFeatures)

    def make_q_net(self) -> MaskedQ:
        extractor = self.make_features_extractor()
        arguments = self.net_args | {"features_extractor": extractor, "features_dim": 1}
        return MaskedQ(self._unbuilt.pop(), **arguments).to(self.device)


class DQN(Method, ExploringDQN):
    """Double, dueling, n-step DQN. `predict` is always greedy."""

    method = "dqn"  # the file in configs/agent that holds a subclass's settings

    def __init__(self, setup: Setup) -> None:
        shared, config = self._model_keywords(setup), setup.config
        if isinstance(setup.env.observation_space, Dict):
            options = {"n_steps": config.n_step, "gamma": config.gamma}
            shared |= {"replay_buffer_class": NStepBuffer, "replay_buffer_kwargs": options}
        super().__init__(
            Policy,
            buffer_size=config.buffer,
            learning_starts=0,
            train_freq=1,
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
        config = self.config
        if self.num_timesteps < config.warmup:
            return 1.0
        ends = [0, max(config.epsilon_share * self.optimiser.steps, 1)]
        return float(
            np.interp(self.num_timesteps, ends, [config.epsilon_start, config.epsilon_end])
        )

    def explore(self, observations: Any) -> NDArray[np.int64]:
        """Each env draws its own epsilon, and explores among its unfired cells."""
        with torch.no_grad():
            q = self.q_net(obs_as_tensor(observations, self.device))
        random = torch.rand_like(q).masked_fill(q == MASKED, -1)
        explore = torch.rand_like(q[:, :1]) < self.epsilon()
        return torch.where(explore, random, q).argmax(1).cpu().numpy()

    @torch.no_grad()
    def targets(self, batch: Any) -> Tensor:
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
        # Counting what the buffer holds lets it fill again after a resume or a new phase.
        if buffer.size() * self.n_envs < config.warmup and not buffer.full:
            return
        rate, network = config.replay_ratio / config.minibatch, self.optimiser.network
        self._played += self.n_envs
        while self._updates < int(self._played * rate):
            samples = buffer.sample(config.minibatch)
            batch, targets = self._batch(samples), self.targets(samples)
            outputs = network.train()(batch.planes)
            chosen = outputs.scores.gather(1, batch.actions[:, None])[:, 0]
            losses = {"q": (1.0, functional.smooth_l1_loss(chosen, targets))}
            if config.advantage_penalty and (gain := network.spec.occupancy_gain):
                own = outputs.scores - gain * outputs.occupancy.detach().sigmoid()
                losses["advantage"] = (config.advantage_penalty, _spread(own, batch.mask))
            self._gradient_step(done, losses, outputs, batch)
            network.eval()
            if self._updates % config.target_every == 0:
                self.q_net_target.load_state_dict(self.q_net.state_dict())
            self._updates += 1
