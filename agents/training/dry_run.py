"""Trying a user's parts on whole games and on an update, before a run's folder is made."""

from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import torch

from battleship.agents.config import DQNConfig, TrainConfig
from battleship.agents.methods.optimiser import Diverged, Optimiser
from battleship.agents.networks.network import Network
from battleship.agents.parts import Parts, own_names
from battleship.agents.training.build import make_envs, make_model, make_network
from battleship.agents.training.env import AnyEnv
from battleship.agents.training.phases import Phase
from battleship.game.strategy import Maker
from battleship.support.parts import Part, is_own

GAMES = 7  # no usual board has this side, so a mixed-up axis shows


def part_to_blame(parts: Parts) -> Part | None:
    """The user's part to blame for an error in an update that names no part itself."""
    return next((parts[kind] for kind in ("agent", "network") if is_own(parts[kind].name)), None)


def _small(phase: Phase) -> Phase:
    agent = replace(phase.agent, envs=GAMES, minibatch=GAMES, learning_rate=1e-6)
    if isinstance(agent, DQNConfig):
        agent = replace(agent, buffer=GAMES * (agent.n_step + 8), warmup=1, replay_ratio=1)
    else:
        agent = replace(agent, rollout=2, epochs=1)
    return replace(phase, agent=agent)


def _play_through(env: AnyEnv, network: Network) -> None:
    fields, dice = env.observe(), np.random.default_rng(0)
    for turn in range(env.base.engine.rules.cells):
        planes = torch.as_tensor(fields["planes"], device=network.device)
        with torch.no_grad():  # a player may be asked about one game alone
            features = network.features(planes if turn % 2 else planes[:1])
        if not features.isfinite().all():
            raise network.part.fault("returned NaN or infinity.")
        draws = dice.random(fields["mask"].shape) + fields["mask"]
        choices = np.split(draws, np.cumsum(env.base.controls.choices)[:-1], axis=1)
        actions = np.stack([choice.argmax(axis=1) for choice in choices], axis=1)
        fields = env.step(actions if len(choices) > 1 else actions[:, 0])[0]  # type: ignore[assignment]


def dry_run(
    config: TrainConfig, parts: Parts, phases: list[Phase], make_teacher: Maker | None
) -> None:
    """Raise whatever the user's parts would raise early in a phase. It draws random numbers."""
    if not own_names(config.choices.values()):
        return
    network, part = make_network(config, parts), part_to_blame(parts)
    with ExitStack() as teachers:
        for phase in map(_small, phases):
            for env in make_envs(config, parts, phase, make_teacher, teachers):
                _play_through(env, network)
                if part is None:
                    continue
                with part.blamed():
                    optimiser = Optimiser(network, phase.agent, config.steps)
                    try:
                        make_model(parts, phase, env, optimiser).learn(4 * GAMES)
                    except Diverged:
                        raise part.fault("gave NaN or infinity in its first update.") from None
