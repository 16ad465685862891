"""A training run, from its config and parts to a finished folder."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

import torch
from stable_baselines3.common.utils import set_random_seed

from battleship.agents.methods.optimiser import Diverged, Optimiser
from battleship.agents.player import torch_threads
from battleship.agents.storage.catalog import LAST
from battleship.agents.storage.checkpoint import Checkpoint, start_from
from battleship.agents.storage.resume import Progress, load_state, restore_games, restore_learner
from battleship.agents.storage.run_folder import claim, write_config
from battleship.agents.training.build import Assembly
from battleship.agents.training.callbacks import Chores, Watcher
from battleship.agents.training.dry_run import rehearse, suspect
from battleship.agents.training.env import TrainingEnv
from battleship.agents.training.validation import Validator
from battleship.support.errors import BattleshipError
from battleship.support.signals import on_stop_signal


@contextmanager
def _denormals_flushed() -> Iterator[None]:
    """An idle unit's weights and moments decay into denormal numbers, which are very slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def train(
    assembly: Assembly, watch: Watcher | None = None, resume: bool = False
) -> tuple[Path, Progress]:
    """Train into the folder `config.out`, or with `resume` go on with the run that is there."""
    config = assembly.config
    with assembly.resources, torch_threads(config.threads or 1), _denormals_flushed():
        # Whatever can be refused is refused here, before anything is written.
        rehearse(assembly)
        set_random_seed(config.seed)
        optimiser = assembly.optimiser()
        if config.init and not resume:
            start_from(optimiser.network, config.init)
        envs = [assembly.env(stage) for stage in range(len(config.stages()))]
        for env in envs:
            env.reset()
        validator = Validator(config, assembly.placer())
        signals: list[int] = []  # only noted, so that the run stops between two updates
        with on_stop_signal(signals.append), claim(config, resume) as folder:
            saved = load_state(folder, config) if resume else None
            if config.init and resume and not saved:
                start_from(optimiser.network, config.init)
            progress = restore_learner(saved, optimiser) if saved else Progress()
            write_config(folder, config)
            blame = suspect(assembly.parts)
            with blame.blamed() if blame else nullcontext():
                try:
                    chores = Chores(validator, folder, optimiser, progress, signals, watch)
                    with closing(chores.logbook):
                        _learn(assembly, envs, optimiser, chores, saved)
                except Diverged:
                    raise BattleshipError(
                        f"Training diverged (NaN) after {progress.steps:,} steps. {folder / LAST} "
                        "is the last good checkpoint. Try a lower agent.learning_rate."
                    ) from None
                except OSError as error:
                    raise BattleshipError(
                        f"Cannot write to {folder}: {error.strerror}. Its checkpoints are intact."
                    ) from None
    return folder, progress


def _learn(
    assembly: Assembly,
    envs: list[TrainingEnv],
    optimiser: Optimiser,
    chores: Chores,
    saved: Checkpoint | None,
) -> None:
    """Go through the stages that are left. Without a curriculum there is one."""
    config, progress = assembly.config, chores.progress
    if progress.steps < config.steps:
        chores.logbook.draw_references()
    first = progress.stage
    for stage in range(first, len(envs)):
        chores.env = env = envs[stage]
        model, end = assembly.model(env, optimiser), config.stages()[stage][1]
        if stage > first:
            env.practice.inherit(envs[stage - 1].practice.state())
        elif saved:
            restore_games(saved, env, optimiser.network.device)
        progress.stage, model.num_timesteps = stage, progress.steps
        model._last_obs, model._last_episode_starts = env.observe(), env.engine.turns == 0
        if progress.steps < end:
            model.learn(end - progress.steps, chores, reset_num_timesteps=False)
    chores.finish()
