"""A training run: its stages, validation, checkpoints and clean stops."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from time import monotonic

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import set_random_seed

from battleship.agents.catalog import BEST, LAST, RESUME
from battleship.agents.checkpoint import load_checkpoint, save_checkpoint, start_from
from battleship.agents.config import DistillConfig, TrainConfig
from battleship.agents.dqn import DQN
from battleship.agents.logbook import Logbook
from battleship.agents.models import build_model
from battleship.agents.network import Blueprint, Network
from battleship.agents.optimiser import Diverged, Optimiser, require_finite
from battleship.agents.player import torch_threads
from battleship.agents.resume import Progress, restore_games, restore_learner, save_state
from battleship.agents.run_folder import claim
from battleship.agents.training_env import TrainingEnv, frozen_map
from battleship.game.mapfile import save_maps
from battleship.game.rules import Rules
from battleship.game.strategy import HasHeatmap, Strategy
from battleship.support.errors import BattleshipError
from battleship.support.files import write_atomically
from battleship.support.signals import on_stop_signal

LOG_POINTS = 200  # on each training curve

PlayerMaker = Callable[[str, int, Rules], Strategy]
Watcher = Callable[[Path, Progress, float | None], None]  # also gets the recent training turns


@dataclass(frozen=True)
class RunSummary:
    """A finished run. `best_turns` is its best mean on the validation maps."""

    folder: Path
    best_turns: float
    steps: int


class Stopped(KeyboardInterrupt):
    """A signal ended the run, after everything was saved."""

    def __init__(self, folder: Path, number: int) -> None:
        super().__init__(folder, number)
        self.folder, self.number = folder, number


def _device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.ones(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError):
        raise BattleshipError(f"device={name} is not available here. Use device=cpu.") from None
    return torch.device(name)


def _teacher(config: TrainConfig, rules: Rules, make: PlayerMaker | None) -> HasHeatmap | None:
    if not isinstance(config.agent, DistillConfig):
        return None
    if make is None:
        raise BattleshipError("Distillation needs make_player, to make its teacher.")
    teacher = make(config.agent.teacher, config.seed, rules)
    if not isinstance(teacher, HasHeatmap):
        getattr(teacher, "close", lambda: None)()
        raise BattleshipError(
            f"{config.agent.teacher} gives no scores for cells, so it cannot teach. "
            "Try agent.teacher=posterior or champion."
        )
    return teacher


class _Run(BaseCallback):
    """Does the run's chores between updates, when the model, games and counters all agree."""

    env: TrainingEnv

    def __init__(
        self,
        config: TrainConfig,
        folder: Path,
        optimiser: Optimiser,
        signals: list[int],
        watch: Watcher | None,
    ) -> None:
        super().__init__()
        self.config, self.folder, self.optimiser = config, folder, optimiser
        self.signals, self.watch = signals, watch
        self.saved = load_checkpoint(folder / RESUME) if (folder / RESUME).exists() else None
        self.progress = restore_learner(self.saved, optimiser) if self.saved else Progress()
        if (folder / BEST).exists():  # it may be newer than the resume state
            self.progress.best_turns = load_checkpoint(folder / BEST).metadata["validation_turns"]
        self.logbook = Logbook(folder, config, self.progress.steps)
        self._clock = monotonic()
        self._saved_at, self._logged = -np.inf, (self.progress.steps, self.progress.seconds)

    def learn(self, teachers: list[HasHeatmap | None]) -> None:
        config, progress = self.config, self.progress
        if progress.steps < config.steps:
            self.logbook.draw_references()
        for stage, (rules, end) in enumerate(config.stages()):
            if stage < progress.stage:
                continue
            self.env = env = TrainingEnv(config, rules, teachers[stage])
            model = build_model(config, env, self.optimiser)
            env.visibility = min(env.visibility, progress.visibility)
            env.engine.seed(config.seed, stage)
            if self.saved and stage == progress.stage:
                restore_games(self.saved, env)
            else:
                env.reset()
            progress.stage, model.num_timesteps = stage, progress.steps
            model._last_obs, model._last_episode_starts = env.observe(), env.engine.turns == 0
            if progress.steps < end:
                model.learn(end - progress.steps, self, reset_num_timesteps=False)
                self._on_rollout_start()
        self._save()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        config, progress = self.config, self.progress
        before, progress.steps = progress.steps, self.model.num_timesteps

        def passed(marks: int) -> bool:
            return progress.steps * marks // config.steps > before * marks // config.steps

        now = monotonic()
        progress.seconds, self._clock = progress.seconds + now - self._clock, now
        if config.reveal and progress.steps > before:
            self.env.fade(progress.steps / config.steps)
            progress.visibility, self.model._last_obs = self.env.visibility, self.env.observe()
        if passed(LOG_POINTS):
            self._log()
        validating = passed(config.validation.times)
        if validating:
            self._validate()
        if self.watch:
            turns = [game["train/turns"] for game in self.env.recent]
            self.watch(self.folder, progress, fmean(turns) if turns else None)
        stopping = bool(self.signals)  # read once, as a signal may come at any moment
        if validating or stopping or now - self._saved_at >= config.save_seconds:
            self._save()
        if stopping:
            raise Stopped(self.folder, self.signals[0])

    def _log(self) -> None:
        progress, games = self.progress, self.env.recent
        values = {tag: fmean(game[tag] for game in games) for tag in (games[0] if games else ())}
        values |= {f"loss/{name}": loss for name, loss in self.optimiser.take_losses().items()}
        steps, seconds = self._logged
        values["time/steps_per_second"] = (progress.steps - steps) / (progress.seconds - seconds)
        values["schedule/learning_rate"] = self.optimiser.rate(progress.steps)
        if isinstance(self.model, DQN):
            values["schedule/epsilon"] = self.model.epsilon()
        if self.config.reveal:
            values["schedule/visibility"] = progress.visibility
        if self.config.curriculum:
            values["schedule/stage"] = progress.stage
        self.logbook.scalars(values, progress.steps)
        self._logged = (progress.steps, progress.seconds)

    def _check(self) -> None:
        network = self.optimiser.network
        with torch.no_grad():
            outputs = network(torch.as_tensor(self.env.observe(), device=network.device))
        require_finite(*outputs, *network.parameters())

    def _validate(self) -> None:
        self._check()
        progress, network = self.progress, self.optimiser.network
        turns = self.logbook.validate(network, progress.steps)
        progress.curve.append((progress.steps, progress.seconds, turns))
        if progress.best_turns is None or turns <= progress.best_turns:
            progress.best_turns = turns
            notes = {"validation_turns": turns}
            save_checkpoint(self.folder / BEST, network, self.config, progress.steps, notes)

    def _save(self) -> None:
        self._check()
        progress, self._saved_at = self.progress, monotonic()
        self.logbook.flush()
        save_state(self.folder / RESUME, progress, self.optimiser, self.env)
        save_checkpoint(self.folder / LAST, self.optimiser.network, self.config, progress.steps)
        rows = "".join(f"{steps},{time:.1f},{turns:.3f}\n" for steps, time, turns in progress.curve)
        table = f"steps,seconds,validation_turns\n{rows}"
        write_atomically(self.folder / "progress.csv", table.encode())


def train(
    config: TrainConfig,
    make_player: PlayerMaker | None = None,
    watch: Watcher | None = None,
    resume: bool = False,
) -> RunSummary:
    """Train into the folder `config.out`, or with `resume` go on with the run that is there."""
    set_random_seed(config.seed)
    network = Network(Blueprint.of(config))
    if config.init and not (resume and os.path.exists(f"{config.out}/{RESUME}")):  # noqa: PTH110
        start_from(network, config.init)
    optimiser = Optimiser(network.to(_device(config.device)), config.agent, config.steps)
    teachers = [_teacher(config, rules, make_player) for rules, _ in config.stages()]
    threads = config.threads or 1
    signals: list[int] = []  # only noted, so that the run stops between two updates
    with on_stop_signal(signals.append), claim(config, resume) as folder, torch_threads(threads):
        if config.frozen_map:
            save_maps(folder / "frozen_map.json", frozen_map(config, config.env))
        try:
            run = _Run(config, folder, optimiser, signals, watch)
            with closing(run.logbook):
                run.learn(teachers)
        except Diverged:
            raise BattleshipError(
                f"Training diverged (NaN) after {run.progress.steps:,} steps. {folder / LAST} is "
                "the last good checkpoint. Try a lower agent.learning_rate."
            ) from None
        except OSError as error:
            raise BattleshipError(
                f"Cannot write to {folder}: {error.strerror}. Its checkpoints are intact."
            ) from None
    assert run.progress.best_turns is not None
    return RunSummary(folder, run.progress.best_turns, run.progress.steps)
