"""Making a run's network, envs and models from its config and parts. Nothing here writes a file."""

from contextlib import ExitStack
from typing import Any

import psutil
import torch
from stable_baselines3.common.logger import Logger

from battleship.agents.config import DistillConfig, DQNConfig, TrainConfig
from battleship.agents.methods.base import Setup
from battleship.agents.methods.dqn import DQN
from battleship.agents.methods.optimiser import Optimiser
from battleship.agents.methods.ppo import PPO
from battleship.agents.networks.network import AgentSpec, Network, count_weights
from battleship.agents.parts import Parts
from battleship.agents.training.critic import ExpectedHits, PosteriorCritic
from battleship.agents.training.env import AnyEnv, TrainingEnv
from battleship.agents.training.phases import Phase
from battleship.agents.training.self_play import LearningPlacer
from battleship.agents.training.wrappers import Reveal, TeacherLabels
from battleship.envs.engine import Engine
from battleship.envs.observations import Observer
from battleship.game.board import Board
from battleship.game.histories import Histories
from battleship.game.placer import Placer
from battleship.game.placers import as_placer, generate_maps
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


def _refuse_huge(config: TrainConfig, parts: Parts) -> None:
    """Memory is promised lazily, so the system would kill the run only later."""
    agent, dqn = config.agent, isinstance(config.agent, DQNConfig)
    steps = agent.buffer if isinstance(agent, DQNConfig) else agent.envs * agent.rollout
    shown = Observer(parts["obs"], Histories(config.env, 2)).observe()[0].size
    step = 4 * (shown + 3 * config.env.cells)
    needs = {
        "agent.buffer" if dqn else "agent.envs times agent.rollout": 2 * steps * step,
        "agent.minibatch": 16 * min(agent.minibatch, agent.minibatch if dqn else steps) * step,
        "the network": 32 * count_weights(AgentSpec.of(config), parts),
    }
    if (need := sum(needs.values())) > (have := psutil.virtual_memory().total):
        raise BattleshipError(
            f"This run would need about {need / 1e9:,.0f} GB of memory, and there are "
            f"{have / 1e9:,.0f}. Make {max(needs, key=needs.__getitem__)} smaller."
        )


def make_network(config: TrainConfig, parts: Parts) -> Network:
    """A new network on its device."""
    _refuse_huge(config, parts)
    network = Network(AgentSpec.of(config), parts)
    if network.has_memory and config.agent.name != "ppo":
        raise BattleshipError(
            f"network={network.part.name} has a memory, which agent={config.agent.name} cannot "
            "train. Use agent=ppo."
        )
    sizes = {(rules.width, rules.height) for rules in (*config.envs, *config.curriculum_rules())}
    if network.flat and len(sizes) > 1:
        raise BattleshipError(
            f"network={network.part.name} fits one board size, and this run has several. "
            "Use another network, such as span or cnn."
        )
    return network.to(find_device(config.device))


def make_placer(config: TrainConfig, parts: Parts, rules: Rules) -> Placer:
    """What deals the maps of the real game, in training and in validation."""
    return as_placer(parts.get("placer", config.placer), rules)


def frozen_maps(config: TrainConfig, rules: Rules, placer: Placer | None) -> list[Board]:
    """The one map of `frozen_map=true`."""
    return generate_maps(1, config.seed, rules, "training", placer)


def _make_env(
    config: TrainConfig, parts: Parts, phase: Phase, index: int, teacher: HasHeatmap | None
) -> AnyEnv:
    agent, rules, real = phase.agent, phase.rules[index], phase.number >= len(config.curriculum)
    placer = make_placer(config, parts, rules) if real else None
    maps = frozen_maps(config, rules, placer) if config.frozen_map else real and config.maps
    engine = Engine(agent.envs, rules, maps or None, config.max_turns, None if maps else placer)
    engine.map_source.seed(config.seed, phase.number, *[index] * bool(index))
    # A user's own loss may read the label too.
    env: AnyEnv = TrainingEnv(engine, config, parts, bool(agent.occupancy_weight or agent.own))
    if config.self_play and real:
        env = LearningPlacer(env, config.self_play)
    if phase.has_critic:
        env = PosteriorCritic(env, getattr(agent, "luck_free", True), config.seed)
    elif config.expected_hits:
        env = ExpectedHits(env, config.reward["hit"], config.seed)
    if teacher:
        env = TeacherLabels(env, teacher)
    return Reveal(env, config.seed) if config.reveal else env


def make_envs(
    config: TrainConfig,
    parts: Parts,
    phase: Phase,
    make_teacher: Maker | None,
    resources: ExitStack,
) -> list[AnyEnv]:
    """A phase's games, an env for each set of rules, inside the wrappers that the config asks for.

    `resources` closes the teachers that run in a process of their own.
    """
    envs = []
    for index, rules in enumerate(phase.rules):
        teacher: Any = None
        if isinstance(config.agent, DistillConfig) and make_teacher:
            teacher = make_teacher(rules, config.seed)
            if close := getattr(teacher, "close", None):
                resources.callback(close)
            if not isinstance(teacher, HasHeatmap):
                raise BattleshipError(
                    f"{config.agent.teacher} has no heatmap, so it cannot teach. "
                    "Try agent.teacher=posterior."
                )
        envs.append(_make_env(config, parts, phase, index, teacher))
        envs[-1].reset()
    return envs


def make_model(parts: Parts, phase: Phase, env: AnyEnv, optimiser: Optimiser) -> PPO | DQN:
    """The Stable-Baselines3 model that trains the optimiser's network in `env`."""
    part = parts["agent"]
    model = part.make(Setup(env, optimiser, phase.agent, part), rules=env.base.engine.rules)
    if not hasattr(model, "optimiser"):
        raise part.fault("must call super().__init__(setup).")
    model.set_logger(Logger(None, []))  # the run does its own logging
    return model
