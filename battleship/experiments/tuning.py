"""Tuning with Optuna: each trial is an ordinary run, pruned by its validation turns."""

import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import optuna
from optuna.storages.journal import JournalFileBackend
from optuna.trial import TrialState

from battleship.agents.storage.identity import mark
from battleship.agents.storage.run_folder import refuse_earlier_runs
from battleship.compose.composing import Lookup
from battleship.compose.overrides import unquote
from battleship.experiments.run_spec import RunSpec, spec_from_composed
from battleship.experiments.runs import read_run
from battleship.experiments.search_space import Params, first_params, read_space
from battleship.experiments.settling import compose_run
from battleship.experiments.training import run_training
from battleship.support.console import say
from battleship.support.errors import BattleshipError, UnknownKey
from battleship.support.files import locked, write_atomically
from battleship.support.seeds import derive_seed
from battleship.support.tables import csv_bytes

if TYPE_CHECKING:
    from battleship.agents.storage.resume import RunState

UNPRUNED = 3  # finished trials before any is pruned


class _Pruned(BaseException):
    """Ends a run from its watcher. No handler of a user's errors may catch it."""


def _drop_torn_lines(journal: Path) -> None:
    """A kill or a full disk can leave part of a line, after which Optuna reads nothing."""
    whole = b""
    for line in (text := journal.read_bytes()).splitlines():
        with suppress(ValueError):
            whole += line + b"\n" if json.loads(line) else b""
    if whole != text:
        write_atomically(journal, whole)


def _is_disks_fault(error: BaseException | None) -> bool:
    while error and not isinstance(error, OSError):
        error = error.__cause__ or error.__context__
    return error is not None and not isinstance(error, FileNotFoundError)


def _words(params: Params) -> list[str]:
    return [f"{key}={value}" for key, value in params.items()]


def _used(trial: Any) -> Params:
    """The drawn values that its run had a use for."""
    return trial.user_attrs.get("used", trial.params)


def _finish(study: Any, trial: Any) -> None:
    """A failure counts as pruned: the sampler ignores failed trials, and so seeks them out."""
    *_, turns, _ = trial.user_attrs["outcome"]
    study.tell(trial.number, turns, TrialState.PRUNED if turns is None else TrialState.COMPLETE)


def _cell(value: Any) -> Any:
    """A choice is stored as typed text, but a number stays a number in the table."""
    with suppress(TypeError, ValueError):
        if type(number := json.loads(value)) in (int, float):
            return number
    return unquote(value) if isinstance(value, str) else value


class Tuner:
    """A study in `folder`. Each trial adds its draw from the file `space` to the `overrides`."""

    def __init__(self, folder: Path, space: Path, overrides: Sequence[str], lookup: Lookup) -> None:
        self.folder, self.overrides, self.lookup = folder, overrides, lookup
        self.space = read_space(space, self._spec)

    def _spec(self, params: Params) -> RunSpec:
        composed = compose_run([*self.overrides, *_words(params)], self.lookup)
        composed.apply_hydra_settings("mode", "run.dir")
        return spec_from_composed(composed)

    def _spec_of_trial(self, params: Params) -> tuple[RunSpec, Params]:
        """The run, and the values that it uses: one that draws DQN has no use for agent.clip."""
        try:
            return self._spec(params), params
        except UnknownKey as error:
            if error.key not in params:
                raise
            return self._spec_of_trial({k: v for k, v in params.items() if k != error.key})

    def run(self, trials: int) -> None:
        """Go on until the study has `trials` trials, and name the best."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        with locked(self.folder, "study"):
            study = self._open()
            if sum("outcome" in trial.user_attrs for trial in study.trials) < trials:
                self._prepare(study)
            while (done := self._write_table(study)) < trials:
                # Seeded afresh for each trial, so that a resumed study draws as an unbroken one.
                seed = derive_seed(self._seed, done) % 2**32
                study.sampler = optuna.samplers.TPESampler(seed=seed)
                ending = self._try(trial := study.ask(self.space), done + 1)
                _finish(study, trial)
                say(f"Trial {done + 1} of {trials}, {' '.join(_words(_used(trial)))}: {ending}")
        if not study.get_trials(states=[TrialState.COMPLETE]):
            raise BattleshipError("No trial finished.")
        number, name, turns, _ = study.best_trial.user_attrs["outcome"]
        folder = self.folder / name
        say(f"The best is trial {number}, in {folder}: {turns:.2f} validation turns with")
        say(f"  {shlex.join(_words(_used(study.best_trial)))}")
        say("That figure is the lowest of many, so it flatters. Score new seeds on fresh maps.")

    def _open(self) -> Any:
        # The folder is locked already, and Optuna's own lock file would outlive a kill.
        backend = JournalFileBackend(str(journal := self.folder / "study.log"), Lock())  # type: ignore[arg-type]
        _drop_torn_lines(journal)
        return optuna.create_study(
            storage=optuna.storages.JournalStorage(backend),
            study_name="battleship",
            direction="minimize",
            pruner=optuna.pruners.MedianPruner(n_startup_trials=UNPRUNED),
            load_if_exists=True,
        )

    def _prepare(self, study: Any) -> None:
        """Check that new trials belong in this study, and see to any that was interrupted."""
        refuse_earlier_runs(self.folder)
        try:
            spec = self._spec_of_trial(first_params(self.space))[0]
        except BattleshipError:  # each value is fine, though not all together
            spec = self._spec({})
        spec.refuse_changed_code(self.folder)
        config = spec.config
        self._seed, about = config.seed, [mark(config.stored()), repr(sorted(self.space.items()))]
        if study.user_attrs.get("about", about) != about:
            raise BattleshipError(
                f"{self.folder} holds a study with another space or other settings. "
                "Repeat its command, or choose another out=."
            )
        study.set_user_attr("about", about)
        for trial in study.get_trials(states=[TrialState.RUNNING]):
            if "outcome" in trial.user_attrs:
                _finish(study, trial)
            else:  # its run will be resumed
                study.tell(trial.number, state=TrialState.FAIL)
                study.enqueue_trial(trial.params)

    def _try(self, trial: Any, number: int) -> str:
        """Train, and note the outcome in the trial. Returns it in words."""
        reported, name, turns, note = 0, None, None, ""

        def watch(_: Path, progress: "RunState", __: float | None) -> None:
            nonlocal reported
            if len(progress.curve) > reported:
                reported = len(progress.curve)
                trial.report(progress.score, reported)
                if progress.steps < spec.config.steps and trial.should_prune():
                    raise _Pruned

        # A step of 0.1 would give 0.30000000000000004.
        params = {k: float(f"{v:.12g}") if type(v) is float else v for k, v in trial.params.items()}
        try:
            spec, params = self._spec_of_trial(params)
            name = f"trial_{mark(spec.config.stored())}"
            turns = run_training(spec.into(self.folder / name), watch).best_turns
            curve = read_run(self.folder / name).turns
            for step in range(reported, len(curve)):  # a repeated draw's run was finished already
                trial.report(curve[step], step + 1)
        except _Pruned:
            note = f"pruned at validation {reported}"
        except BattleshipError as error:
            if _is_disks_fault(error):
                raise
            note = f"failed: {error}"
        trial.set_user_attr("used", params)
        trial.set_user_attr("outcome", [number, name, turns, note])
        return note or f"{turns:.2f} turns"

    def _write_table(self, study: Any) -> int:
        """Write trials.csv, and return the number of its trials."""
        rows = [
            [*trial.user_attrs["outcome"], *(_cell(_used(trial).get(key)) for key in self.space)]
            for trial in study.trials
            if "outcome" in trial.user_attrs
        ]
        header = ["trial", "run", "validation_turns", "note", *self.space]
        write_atomically(self.folder / "trials.csv", csv_bytes([header, *rows]))
        return len(rows)
