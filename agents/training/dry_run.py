"""Trying a user's parts on whole games and on an update, before a run's folder is made."""

from contextlib import ExitStack

import numpy as np
import torch
from stable_baselines3.common.utils import set_random_seed
from torch import Tensor

from battleship.agents.algorithms.base import Settings
from battleship.agents.algorithms.optimiser import Diverged, Optimiser
from battleship.agents.config import TrainConfig
from battleship.agents.networks.network import Network
from battleship.agents.parts import Parts, own_names
from battleship.agents.training.build import make_envs, make_model, make_network, plan_stages
from battleship.agents.training.env import AnyEnv
from battleship.game.strategy import Maker
from battleship.support.parts import Part

GAMES = 7  # no usual board has this side, so a mixed-up axis shows
STEPS = 10  # of a sequence; over many more, rounding errors may grow large


def part_to_blame(parts: Parts) -> Part | None:
    """The user's part to blame for an error in an update that names no part itself."""
    return next((parts[kind] for kind in ("agent", "network") if parts[kind].is_own), None)


@torch.no_grad()
def _play_through(env: AnyEnv, network: Network) -> Tensor:
    """Show the network random games, and return what it saw, as [step, game, ...]."""
    fields, dice, seen = env.observe(), np.random.default_rng(0), []
    for turn in range(env.base.engine.rules.cells):
        planes = torch.as_tensor(fields["planes"], device=network.device)
        seen.append(planes.clone())
        # A player may have one game.
        features = network.features(planes if turn % 2 else planes[:1])
        if not features.isfinite().all():
            raise network.part.fault("returned NaN or infinity.")
        draws = dice.random(fields["mask"].shape) + fields["mask"]
        choices = np.split(draws, np.cumsum(env.base.controls.choices)[:-1], axis=1)
        actions = np.stack([choice.argmax(axis=1) for choice in choices], axis=1)
        fields = env.step(actions if len(choices) > 1 else actions[:, 0])[0]  # type: ignore[assignment]
    return torch.stack(seen)


def _agree(first: Tensor, second: Tensor, tolerance: float) -> bool:
    return bool((first - second).abs().max() <= tolerance * first.abs().max())


@torch.no_grad()
def _refuse_hidden_state(network: Network, seen: Tensor) -> None:
    """The same input must give the same answer, whatever came before. Noise is held fixed."""
    answers = []
    for planes in (seen[0], seen[len(seen) // 2], seen[len(seen) // 2]):
        set_random_seed(0)
        answers.append(network.features(planes.clone()).clone())
    if not _agree(answers[1], answers[2], 1e-5):
        raise network.part.fault(
            "answers the same input differently from call to call, so it keeps a state that "
            "nothing resets between games. Give it a method start, and pass all of its state "
            "through forward(x, state). See docs/extending.md."
        )


@torch.no_grad()
def _check_memory(network: Network, seen: Tensor) -> None:
    """Play gives a memory single steps, and an update sequences. The two must agree."""
    whole, again = (network.remember(seen.clone(), network.start(GAMES))[0] for _ in range(2))
    if not whole.isfinite().all():
        raise network.part.fault("returned NaN or infinity.")
    if not _agree(whole, again, 1e-5):  # its noise would hide the difference
        return
    state, steps = network.start(1), []
    for planes in seen[:, -1:].split(1):
        features, state = network.remember(planes, state)
        steps.append(features)
    if not _agree(whole[:, -1:], torch.cat(steps), 1e-2):
        raise network.part.fault(
            "answers differently for one game, step by step, than for a batch of whole games. "
            "x is [step, game, input]. A step may use only its own game's earlier steps, and "
            "the state must carry all that it needs of them."
        )


def dry_run(
    config: TrainConfig, parts: Parts, settings: Settings, make_teacher: Maker | None
) -> None:
    """Raise whatever the user's parts would raise early in a stage. It draws random numbers."""
    if not own_names(config.choices.values()):
        return
    network, part = make_network(config, parts, settings), part_to_blame(parts)
    small = settings.for_a_dry_run(GAMES)
    with ExitStack() as teachers:
        for stage in plan_stages(config):
            for env in make_envs(config, parts, small, stage, make_teacher, teachers):
                seen = _play_through(env, network)
                _refuse_hidden_state(network, seen)
                if network.has_memory:
                    _check_memory(network, seen[:STEPS])
                if part is None:
                    continue
                with part.blamed():
                    try:
                        optimiser = Optimiser(network, small, config.steps)
                        make_model(parts, env, optimiser).learn(4 * GAMES)
                    except Diverged:
                        raise part.fault("gave NaN or infinity in its first update.") from None
