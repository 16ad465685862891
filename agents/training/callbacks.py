"""What a run does between updates: logging, validation, checkpoints and clean stops."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from time import perf_counter

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback

from battleship.agents.methods.base import Method
from battleship.agents.methods.optimiser import Optimiser, require_finite
from battleship.agents.storage.catalog import BEST, LAST, RESUME
from battleship.agents.storage.checkpoint import load_checkpoint, save_checkpoint
from battleship.agents.storage.resume import Progress, save_state
from battleship.agents.training.env import TrainingEnv
from battleship.agents.training.logger import Logbook
from battleship.agents.training.validation import Validator
from battleship.support.errors import BattleshipError
from battleship.support.files import write_atomically

LOG_POINTS = 200  # on each training curve

Watcher = Callable[[Path, Progress, float | None], None]  # also gets the recent training turns


class Stopped(KeyboardInterrupt):
    """A signal ended the run, after everything was saved."""

    def __init__(self, folder: Path, number: int) -> None:
        super().__init__(folder, number)
        self.folder, self.number = folder, number

    def __str__(self) -> str:
        return f"Stopped and saved. Go on with resume={str(self.folder)!r}"


class Chores(BaseCallback):
    """Works at the start of a rollout, when the model, the games and the counters all agree."""

    env: TrainingEnv

    def __init__(
        self,
        validator: Validator,
        folder: Path,
        optimiser: Optimiser,
        progress: Progress,
        signals: list[int],
        watch: Watcher | None,
    ) -> None:
        super().__init__()
        self.config, self.folder, self.optimiser = validator.config, folder, optimiser
        self.progress, self.signals, self.watch = progress, signals, watch
        self.validator = validator
        self.logbook = Logbook(folder, self.validator, progress.steps)
        self._clock = perf_counter()
        self._saved_at, self._logged = -np.inf, (progress.steps, progress.seconds)
        progress.best_turns = self._best_so_far()

    def _best_so_far(self) -> float | None:
        """The score of `best`, which may be newer than the resume state, or put there by hand."""
        if not (self.folder / BEST).exists():
            return None
        best = load_checkpoint(self.folder / BEST)
        with suppress(KeyError):
            return best.metadata[self.validator.measure]
        network = self.optimiser.network
        if not best.fits(network):
            raise BattleshipError(f"{best.path} is not this run's network. Move it away.")
        current = {key: value.clone() for key, value in network.state_dict().items()}
        network.load_state_dict(best.weights)
        score = self.validator.validate(network)[0][self.validator.measure]
        network.load_state_dict(current)
        return score

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        config, progress = self.config, self.progress
        before, progress.steps = progress.steps, self.model.num_timesteps

        def passed(marks: int) -> bool:
            return progress.steps * marks // config.steps > before * marks // config.steps

        now = perf_counter()
        progress.seconds, self._clock = progress.seconds + now - self._clock, now
        moved = progress.steps > before
        if moved and self.env.practice.between_updates(progress.steps / config.steps):
            self.model._last_obs = self.env.observe()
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

    def _on_training_end(self) -> None:
        self._on_rollout_start()

    def finish(self) -> None:
        """Save for the last time. A run always ends validated, and with a `best`."""
        progress = self.progress
        if progress.best_turns is None or progress.curve[-1][0] < progress.steps:
            progress.curve = [row for row in progress.curve if row[0] < progress.steps]
            self._validate()
        self._save()

    def _log(self) -> None:
        progress, games = self.progress, self.env.recent
        values = {tag: fmean(game[tag] for game in games) for tag in (games[0] if games else ())}
        steps, seconds = self._logged
        if progress.seconds > seconds:  # a coarse clock may not have moved
            values["time/steps_per_second"] = (progress.steps - steps) / (
                progress.seconds - seconds
            )
        values["schedule/learning_rate"] = self.optimiser.rate(progress.steps)
        assert isinstance(self.model, Method)
        values |= self.optimiser.take_notes() | self.model.scalars() | self.env.practice.scalars()
        self.logbook.scalars(values, progress.steps)
        self._logged = (progress.steps, progress.seconds)

    def _check(self) -> None:
        network = self.optimiser.network
        with torch.no_grad():
            outputs = network(torch.as_tensor(self.env.observe()["planes"], device=network.device))
        require_finite(*outputs, *network.parameters())

    def _validate(self) -> None:
        self._check()
        progress, network = self.progress, self.optimiser.network
        scores, games = self.validator.validate(network)
        self.logbook.validation(network, scores, games[0], progress.steps)
        progress.curve.append((progress.steps, progress.seconds, scores["validation_turns"]))
        if "validation_adjusted" in scores:
            progress.adjusted[progress.steps] = scores["validation_adjusted"]
        # Self-play gives up a little on these maps to be safe on others, so its latest is its best.
        least = None if self.config.self_play else progress.best_turns
        if least is None or scores[self.validator.measure] <= least:
            progress.best_turns = scores[self.validator.measure]
            save_checkpoint(self.folder / BEST, network, self.config, progress.steps, scores)

    def _save(self) -> None:
        self._check()
        progress, self._saved_at = self.progress, perf_counter()
        self.logbook.flush()
        save_state(self.folder / RESUME, self.config, progress, self.optimiser, self.env)
        save_checkpoint(self.folder / LAST, self.optimiser.network, self.config, progress.steps)
        self.env.practice.write_files(self.folder)
        lines = ["steps,seconds,validation_turns,validation_adjusted"]
        for steps, seconds, turns in progress.curve:
            adjusted = f"{progress.adjusted[steps]:.3f}" if steps in progress.adjusted else ""
            lines.append(f"{steps},{seconds:.1f},{turns:.3f},{adjusted}")
        write_atomically(self.folder / "progress.csv", "\n".join([*lines, ""]).encode())
