"""Making a run's network, envs and models from its config and parts. Nothing here writes a file."""

from contextlib import ExitStack
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import psutil
import torch
from stable_baselines3.common.logger import Logger

from battleship.agents.algorithms.base import Algorithm, Settings, Setup, with_settings
from battleship.agents.algorithms.optimiser import Optimiser
from battleship.agents.config import TrainConfig
from battleship.agents.networks.network import AgentSpec, Network, count_weights
from battleship.agents.parts import Parts, is_own_choice
from battleship.agents.training.env import AnyEnv, TrainingEnv
from battleship.agents.training.self_play import LearningPlacer
from battleship.agents.training.wrappers import Reveal, TeacherLabels
from battleship.arena.mapsets import map_fingerprints
from battleship.envs.map_source import as_grids
from battleship.envs.observations import Observer
from battleship.game.board import Board
from battleship.game.histories import Histories
from battleship.game.placer import Placer
from battleship.game.placers import as_placer, generate_maps
from battleship.game.rules import Rules
from battleship.game.strategy import HasHeatmap, Maker
from battleship.support.errors import BattleshipError


@dataclass(frozen=True)
class Stage:
    """A stretch of a run: one of a curriculum's easier games, or the real game."""

    number: int
    rules: tuple[Rules, ...]  # several take turns, a rollout each
    end: int  # the step at which the next stage takes over


def plan_stages(config: TrainConfig) -> list[Stage]:
    """The run's stages, in order. They share one network, optimiser and schedule."""
    shares = accumulate(stage.share for stage in config.curriculum)
    ends = [*(round(share * config.steps) for share in shares), config.steps]
    games = [*((rules,) for rules in config.curriculum_rules()), config.envs]
    return [Stage(number, rules, ends[number]) for number, rules in enumerate(games)]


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


def _refuse_huge(spec: AgentSpec, parts: Parts, settings: Settings) -> None:
    """Memory is promised lazily, so the system would kill the run only later."""
    steps, keys = settings.steps_kept
    shown = Observer(parts["obs"], Histories(spec.rules, 2)).observe()[0].size
    step = 4 * (shown + 3 * spec.rules.cells)
    needs = {
        keys: 2 * steps * step,
        "agent.minibatch": 16 * settings.largest_minibatch * step,
        "the network": 32 * count_weights(spec, parts),
    }
    if (need := sum(needs.values())) > (have := psutil.virtual_memory().total):
        raise BattleshipError(
            f"This run would need about {need / 1e9:,.0f} GB of memory, and there are "
            f"{have / 1e9:,.0f}. Make {max(needs, key=needs.__getitem__)} smaller."
        )


def make_network(config: TrainConfig, parts: Parts, settings: Settings) -> Network:
    """A new network on its device."""
    spec = AgentSpec(
        rules=config.env,
        obs=config.obs,
        network=config.network,
        head=settings.head,
        occupancy_gain=settings.occupancy_gain if settings.occupancy_weight else 0.0,
        actions=config.actions,
        mask=config.mask,
        reveal=config.reveal,
        symmetry=config.symmetry,
    )
    _refuse_huge(spec, parts, settings)
    network = Network(spec, parts)
    sizes = {(rules.width, rules.height) for rules in (*config.envs, *config.curriculum_rules())}
    if network.flat and len(sizes) > 1:
        raise BattleshipError(
            f"network={network.part.name} fits one board size, and this run has several. "
            "Use another network, such as span or cnn."
        )
    if config.maps or config.frozen_map:
        maps = config.maps or frozen_maps(
            config, config.env, make_placer(config, parts, config.env)
        )
        network.training_maps |= set(map_fingerprints(as_grids(maps, config.env), config.env))
    return network.to(find_device(config.device))


def make_placer(config: TrainConfig, parts: Parts, rules: Rules) -> Placer:
    """What deals the maps of the real game, in training and in validation."""
    return as_placer(parts.get("placer", config.placer), rules)


def frozen_maps(config: TrainConfig, rules: Rules, placer: Placer | None) -> list[Board]:
    """The one map of `frozen_map=true`."""
    return generate_maps(1, config.seed, rules, "training", placer)


def _make_env(
    config: TrainConfig, parts: Parts, settings: Settings, stage: Stage, index: int
) -> AnyEnv:
    rules, real = stage.rules[index], stage.number == len(config.curriculum)
    placer = make_placer(config, parts, rules) if real else None
    maps: Any = config.maps if real else None
    if config.frozen_map:
        maps = frozen_maps(config, rules, placer)
    env = TrainingEnv(
        settings.envs,
        parts["reward"],
        mask=config.mask,
        ships=bool(settings.occupancy_weight) or is_own_choice(config.agent),  # for its own loss
        rules=rules,
        obs=parts["obs"],
        maps=maps,
        placer=None if maps else placer,
        actions=config.actions,
        max_episode_steps=config.max_turns,
    )
    if index:
        env.engine.map_source.seed(config.seed, stage.number, index)
    else:
        env.engine.map_source.seed(config.seed, stage.number)
    return LearningPlacer(env, config.self_play) if config.self_play and real else env


def make_envs(
    config: TrainConfig,
    parts: Parts,
    settings: Settings,
    stage: Stage,
    make_teacher: Maker | None,
    resources: ExitStack,
) -> list[AnyEnv]:
    """A stage's games, an env for each set of rules, inside the wrappers that the config asks for.

    `resources` closes the teachers that run in a process of their own.
    """
    envs = []
    for index, rules in enumerate(stage.rules):
        env = _make_env(config, parts, settings, stage, index)
        if make_teacher:
            teacher = make_teacher(rules, config.seed)
            if close := getattr(teacher, "close", None):
                resources.callback(close)
            if not isinstance(teacher, HasHeatmap):
                raise BattleshipError(
                    f"{config.agent['teacher']} has no heatmap, so it cannot teach. "
                    "Try agent.teacher=posterior."
                )
            env = TeacherLabels(env, teacher)
        if config.reveal:
            env = Reveal(env, config.seed)
        env.reset()
        envs.append(env)
    return envs


def make_model(parts: Parts, env: AnyEnv, optimiser: Optimiser) -> Algorithm:
    """The Stable-Baselines3 model that trains the optimiser's network in `env`."""
    part, _ = with_settings(parts["agent"])
    model = part.make(Setup(env, optimiser, optimiser.config, part), rules=env.base.engine.rules)
    if not hasattr(model, "optimiser"):
        raise part.fault("must call super().__init__(setup).")
    model.in_a_run = True
    model.set_logger(Logger(None, []))  # the run does its own logging
    return model
