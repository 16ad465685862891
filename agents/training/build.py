"""Putting a run together from its config and parts. Nothing here writes a file."""

from contextlib import ExitStack
from dataclasses import dataclass, field

import psutil
import torch
from stable_baselines3.common.logger import Logger

from battleship.agents.config import DistillConfig, DQNConfig, PPOConfig, TrainConfig
from battleship.agents.methods.base import Setup
from battleship.agents.methods.dqn import DQN
from battleship.agents.methods.optimiser import Optimiser
from battleship.agents.methods.ppo import PPO
from battleship.agents.networks.network import Blueprint, Network, Plan
from battleship.agents.parts import Parts, is_own_choice
from battleship.agents.training import wrappers
from battleship.agents.training.critic import Critic, ExpectedHits
from battleship.agents.training.env import Practice, TrainingEnv
from battleship.agents.training.self_play import Hiding
from battleship.envs.engine import Engine
from battleship.game.placer import Placer
from battleship.game.placers import as_placer
from battleship.game.rules import Rules
from battleship.game.strategy import HasHeatmap, Maker
from battleship.support.errors import BattleshipError


def find_device(name: str) -> torch.device:
    """The device, once it has been seen to work."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.ones(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError):
        raise BattleshipError(f"device={name} is not available here. Use device=cpu.") from None
    return torch.device(name)


def share_gpus(job: int) -> None:
    """Make `cuda` mean another GPU for each job of a sweep, in turn."""
    if torch.cuda.is_available():
        torch.cuda.set_device(job % torch.cuda.device_count())


@dataclass
class Assembly:
    """Makes a run's pieces. `resources` closes the teachers that run in a process of their own."""

    config: TrainConfig
    parts: Parts
    make_teacher: Maker | None = None
    resources: ExitStack = field(default_factory=ExitStack)

    def optimiser(self) -> Optimiser:
        """A new network on its device, with its optimiser."""
        config = self.config
        plan = Plan(Blueprint.of(config), self.parts)
        self._refuse_huge(plan)
        network = Network(plan)
        if config.curriculum and network.flat:
            raise BattleshipError("An MLP fits one board size. A curriculum needs another network.")
        return Optimiser(network.to(find_device(config.device)), config.agent, config.steps)

    def _refuse_huge(self, plan: Plan) -> None:
        """Memory is promised lazily, so the system would kill the run only later."""
        agent, weights = self.config.agent, 0
        if not is_own_choice(self.config.network):
            with torch.device("meta"):
                weights = sum(weight.numel() for weight in plan.make_body().parameters())
        dqn = isinstance(agent, DQNConfig)
        steps = agent.buffer if isinstance(agent, DQNConfig) else agent.envs * agent.rollout
        step = 4 * (plan.planes + 3) * self.config.env.cells
        needs = {
            "agent.buffer" if dqn else "agent.envs times agent.rollout": 2 * steps * step,
            "agent.minibatch": 16 * min(agent.minibatch, agent.minibatch if dqn else steps) * step,
            "the network": 32 * weights,
        }
        if (need := sum(needs.values())) > (have := psutil.virtual_memory().total):
            raise BattleshipError(
                f"This run would need about {need / 1e9:,.0f} GB of memory, and there are "
                f"{have / 1e9:,.0f}. Make {max(needs, key=needs.__getitem__)} smaller."
            )

    def placer(self) -> Placer:
        """What deals the maps of the real game, in training and in validation."""
        return as_placer(self.parts.get("placer", self.config.placer), self.config.env)

    def env(self, stage: int) -> TrainingEnv:
        """The games of one stage, inside the wrappers that the config asks for."""
        config = self.config
        rules, last = config.stages()[stage][0], stage == len(config.curriculum)
        maps, placer = (config.maps, self.placer()) if last else (None, None)
        engine = Engine(config.agent.envs, rules, maps, placer=None if maps else placer)
        games = Practice(engine, self.parts)
        if config.frozen_map:
            games = wrappers.FrozenMap(games, config.seed)
        if config.self_play and last:
            games = Hiding(games, config.self_play)
        if config.curriculum:
            games = wrappers.Stage(games, stage)
        if config.expected_hits:
            games = ExpectedHits(games, config.reward["hit"], config.seed)
        if isinstance(config.agent, PPOConfig) and config.agent.critic == "posterior":
            games = Critic(games, config.agent.luck_free, config.seed)
        if isinstance(config.agent, DistillConfig):
            games = wrappers.Taught(games, self._teacher(config.agent.teacher, rules))
        if config.reveal:
            games = wrappers.Reveal(games, config.seed)
        if config.actions != "cell":
            games = wrappers.Aim(games, config.actions)
        if not config.mask:
            games = wrappers.Unmasked(games)
        engine.map_source.seed(config.seed, stage)
        return TrainingEnv(games)

    def _teacher(self, name: str, rules: Rules) -> HasHeatmap:
        assert self.make_teacher is not None
        teacher = self.make_teacher(rules, self.config.seed)
        if close := getattr(teacher, "close", None):
            self.resources.callback(close)
        if not isinstance(teacher, HasHeatmap):
            raise BattleshipError(
                f"{name} has no heatmap, so it cannot teach. Try agent.teacher=posterior."
            )
        return teacher

    def model(self, env: TrainingEnv, optimiser: Optimiser) -> PPO | DQN:
        """The model that trains the optimiser's network in `env`."""
        part = self.parts["agent"]
        model = part.make(Setup(env, optimiser, self.config.agent, part), rules=env.engine.rules)
        if not hasattr(model, "optimiser"):
            raise part.fault("must call super().__init__(setup).")
        model.set_logger(Logger(None, []))  # the run does its own logging
        return model
