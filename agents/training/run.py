"""A training run, from top to bottom.

`train` builds the pieces and claims a folder. `Run.learn` is the loop: learn from one rollout, log,
validate, save. The updates themselves are in ../algorithms.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from statistics import fmean
from time import perf_counter

import numpy as np
import torch
from stable_baselines3.common.utils import set_random_seed

from battleship.agents.algorithms.base import Algorithm, with_settings
from battleship.agents.algorithms.optimiser import Diverged, Optimiser, require_finite
from battleship.agents.algorithms.sequences import MemoryPolicy
from battleship.agents.config import TrainConfig
from battleship.agents.networks.network import Network
from battleship.agents.parts import Parts
from battleship.agents.player import torch_threads
from battleship.agents.storage.catalog import BEST, LAST, RESUME
from battleship.agents.storage.checkpoint import Checkpoint, save_checkpoint, start_from
from battleship.agents.storage.resume import (
    RunState,
    load_state,
    restore_state,
    restore_weights,
    save_state,
)
from battleship.agents.storage.run_folder import claim, write_config
from battleship.agents.training import build
from battleship.agents.training.build import Stage
from battleship.agents.training.dry_run import dry_run, part_to_blame
from battleship.agents.training.env import AnyEnv
from battleship.agents.training.logger import TAGS, OnMetrics, RunLogger
from battleship.agents.training.validation import ADJUSTED, PLAIN, Validator
from battleship.game.mapfile import save_maps
from battleship.game.strategy import Maker
from battleship.support.errors import BattleshipError
from battleship.support.signals import on_stop_signal

LOG_POINTS = 200  # on each training curve

Watcher = Callable[[Path, RunState, float | None], None]  # also gets the recent training turns


class Stopped(KeyboardInterrupt):
    """A signal ended the run, after everything was saved."""

    def __init__(self, folder: Path, number: int) -> None:
        super().__init__(folder, number)
        self.folder, self.number = folder, number

    def __str__(self) -> str:
        return f"Stopped and saved. Go on with resume={str(self.folder)!r}"


def train(
    config: TrainConfig,
    parts: Parts,
    make_teacher: Maker | None = None,
    resume: bool = False,
    watch: Watcher | None = None,
    on_metrics: OnMetrics | None = None,
) -> tuple[Path, RunState]:
    """Train into the folder `config.out`, or with `resume` go on with the run that is there."""
    with ExitStack() as stack:
        stack.enter_context(torch_threads(config.threads or 1))
        # An idle unit's weights and moments decay into denormal numbers, which are very slow.
        torch.set_flush_denormal(True)
        stack.callback(torch.set_flush_denormal, False)

        # Whatever can be refused is refused here, before anything is written.
        _, settings = with_settings(parts["agent"])
        dry_run(config, parts, settings, make_teacher)
        set_random_seed(config.seed)
        network = build.make_network(config, parts, settings)
        if network.has_memory:  # a function that makes one shows it only now
            settings.check(config, has_memory=True)
        if config.init and not (resume and Path(config.out or "", RESUME).exists()):
            start_from(network, config.init)
        stages = build.plan_stages(config)
        envs = [build.make_envs(config, parts, settings, s, make_teacher, stack) for s in stages]
        validator = Validator(config, parts)

        signals: list[int] = []  # only noted, so that the run stops between two updates
        stack.enter_context(on_stop_signal(signals.append))
        folder = stack.enter_context(claim(config, resume))
        saved = load_state(folder, config) if resume else None
        progress = restore_weights(saved, network, parts) if saved else RunState()
        if progress.stage >= len(stages):
            raise BattleshipError(f"{folder} is in a stage that its config.json does not have.")
        write_config(folder, config)

        stack.enter_context(_errors_explained(folder, progress, parts))
        if config.frozen_map:
            placer = build.make_placer(config, parts, config.env)
            save_maps(folder / "frozen_map.json", build.frozen_maps(config, config.env, placer))
        progress.best_turns = validator.score_of_file(folder / BEST, network)
        log = stack.enter_context(closing(RunLogger(folder, validator, progress.steps, on_metrics)))
        if progress.steps < config.steps:
            log.baselines()
        optimiser = Optimiser(network, settings, config.steps)
        run = Run(config, parts, folder, optimiser, progress, validator, log, signals, watch)
        run.learn(stages, envs, saved)
    return folder, progress


@dataclass
class Run:
    """A run in progress. Between two rollouts, its network, games and counters all agree."""

    config: TrainConfig
    parts: Parts
    folder: Path
    optimiser: Optimiser
    progress: RunState
    validator: Validator
    log: RunLogger
    signals: list[int]
    watch: Watcher | None
    _envs: list[AnyEnv] = field(init=False)  # of the present stage
    _memories: list[MemoryPolicy] = field(init=False)  # one for each env, if the network has one

    @property
    def network(self) -> Network:
        return self.optimiser.network

    def learn(
        self, stages: list[Stage], envs: list[list[AnyEnv]], saved: Checkpoint | None
    ) -> None:
        """Go through the stages that are left."""
        config, progress = self.config, self.progress
        self._logged_at = progress.steps, progress.seconds
        for stage in stages[progress.stage :]:
            models = self._begin(stage, envs[stage.number], saved)
            saved, clock = None, perf_counter()
            while progress.steps < stage.end:
                turn, before = progress.rollouts % len(models), progress.steps
                model, env = models[turn], self._envs[turn]
                model.num_timesteps = before
                model.learn(1, reset_num_timesteps=False)  # one rollout, and its update
                progress.steps, progress.rollouts = model.num_timesteps, progress.rollouts + 1
                changed = [w.after_update(progress.steps / config.steps) for w in env.wrappers]
                if any(changed):
                    model.continue_games(env.observe(), env.base.engine.turns == 0)
                now = perf_counter()
                progress.seconds, clock = progress.seconds + now - clock, now

                if self._passed_one_of(LOG_POINTS, before):
                    self._log(model, env)
                if validating := self._passed_one_of(config.validation.times, before):
                    self._validate()
                self._show()
                stopping = bool(self.signals)  # read once, as a signal may come at any moment
                if validating or stopping or now - self._saved_at >= config.save_seconds:
                    self._save()
                if stopping:
                    raise Stopped(self.folder, self.signals[0])

        # A run always ends validated, and with a `best`.
        if (
            progress.best_turns is None
            or not progress.curve
            or progress.curve[-1][0] < progress.steps
        ):
            progress.curve = [row for row in progress.curve if row[0] < progress.steps]
            self._validate()
        self._save()

    def _begin(self, stage: Stage, envs: list[AnyEnv], saved: Checkpoint | None) -> list[Algorithm]:
        """A model for each of the stage's envs, going on from the stage before or from a save."""
        if stage.number > self.progress.stage:
            for env, earlier in zip(envs, cycle(self._envs), strict=False):
                for wrapper in env.wrappers:
                    wrapper.continue_from(earlier)
        self.progress.stage, self._envs = stage.number, envs
        models = [build.make_model(self.parts, env, self.optimiser) for env in envs]
        self._memories = [m.policy for m in models if isinstance(m.policy, MemoryPolicy)]
        for memory in self._memories:
            memory.restart(np.ones(envs[0].num_envs, dtype=np.bool_))
        if saved:
            restore_state(saved, self.optimiser, envs, self._memories)
        for model, env in zip(models, envs, strict=True):
            model.continue_games(env.observe(), env.base.engine.turns == 0)
        self._show()
        self._save()
        return models

    def _passed_one_of(self, marks: int, before: int) -> bool:
        """Whether the last rollout passed one of so many evenly spaced marks."""
        steps = self.config.steps
        return self.progress.steps * marks // steps > before * marks // steps

    def _recent_means(self) -> dict[str, float]:
        games = [game for env in self._envs for game in env.base.recent]
        return {tag: fmean(game[tag] for game in games) for tag in (games[0] if games else ())}

    def _show(self) -> None:
        if self.watch:
            turns = [game["train/turns"] for env in self._envs for game in env.base.recent]
            self.watch(self.folder, self.progress, fmean(turns) if turns else None)

    def _log(self, model: Algorithm, env: AnyEnv) -> None:
        progress, (steps, seconds) = self.progress, self._logged_at
        values = self._recent_means() | self.optimiser.take_notes() | model.scalars()
        for wrapper in env.wrappers:
            values |= wrapper.scalars()
        if elapsed := progress.seconds - seconds:  # a coarse clock may not have moved
            values["time/steps_per_second"] = (progress.steps - steps) / elapsed
        values["schedule/learning_rate"] = model.peak_rate() * self.optimiser.share_of_rate(
            progress.steps
        )
        if self.config.curriculum:
            values["schedule/stage"] = progress.stage
        self.log.scalars(values, progress.steps)
        self._logged_at = progress.steps, progress.seconds

    def _require_finite(self) -> None:
        planes = torch.as_tensor(self._envs[0].observe()["planes"], device=self.network.device)
        with torch.no_grad():
            outputs = self.network.heads(self.network.features(planes))
        require_finite(*outputs, *self.network.parameters())

    def _validate(self) -> None:
        self._require_finite()
        progress, measure = self.progress, self.validator.measure
        scores, first_game = self.validator.validate(self.network)
        self.log.scalars({TAGS[name]: turns for name, turns in scores.items()}, progress.steps)
        self.log.policy_picture(self.network, first_game, progress.steps)
        progress.curve.append((progress.steps, progress.seconds, scores[PLAIN]))
        if ADJUSTED in scores:
            progress.adjusted[progress.steps] = scores[ADJUSTED]
        # Self-play gives up a little on these maps to be safe on others, so its latest is its best.
        least = None if self.config.self_play else progress.best_turns
        if least is None or scores[measure] <= least:
            progress.best_turns = scores[measure]
            save_checkpoint(self.folder / BEST, self.network, self.config, progress.steps, scores)

    def _save(self) -> None:
        self._require_finite()
        self._saved_at, folder, progress = perf_counter(), self.folder, self.progress
        self.log.flush()
        save_state(
            folder / RESUME,
            self.config,
            self.parts,
            progress,
            self.optimiser,
            self._envs,
            self._memories,
        )
        save_checkpoint(folder / LAST, self.network, self.config, progress.steps)
        for wrapper in self._envs[0].wrappers:
            wrapper.write_files(folder)
        progress.write_csv(folder / "progress.csv")


@contextmanager
def _errors_explained(folder: Path, progress: RunState, parts: Parts) -> Iterator[None]:
    part = part_to_blame(parts)
    with part.blamed() if part else nullcontext():
        try:
            yield
        except Diverged:
            raise BattleshipError(
                f"Training diverged (NaN) after {progress.steps:,} steps. {folder / LAST} "
                "is the last good checkpoint. Try a lower agent.learning_rate."
            ) from None
        except OSError as error:
            raise BattleshipError(
                f"Cannot write to {folder}: {error.strerror}. Its checkpoints are intact."
            ) from None
