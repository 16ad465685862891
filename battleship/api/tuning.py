"""Tuning with Optuna: each trial is an ordinary run, pruned by its validation turns."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omegaconf import OmegaConf

from battleship.agents.storage.identity import mark
from battleship.api.compose import GROUPS, PLAIN, Lookup
from battleship.api.overrides import as_value
from battleship.api.run_spec import TEXT_KEYS, Order, order_from_overrides, order_in
from battleship.api.training import carry_out
from battleship.api.yaml_files import read_yaml
from battleship.support.errors import BattleshipError
from battleship.support.files import locked, write_atomically
from battleship.support.schema import flatten, parse
from battleship.support.seeds import derive_seed
from battleship.support.sheets import csv_bytes

if TYPE_CHECKING:
    from battleship.agents.storage.resume import Progress

try:
    import optuna
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
    from optuna.storages.journal import JournalFileBackend
    from optuna.trial import TrialState
except ImportError:
    raise BattleshipError(
        "Tuning needs the tune extra. In a clone: pip install '.[tune]'"
    ) from None

UNPRUNED = 3  # finished trials before any is pruned


@dataclass(frozen=True)
class Range:
    """Whole numbers if both ends are, and real numbers otherwise."""

    low: int | float
    high: int | float
    log: bool = False
    step: int | float | None = None


@dataclass(frozen=True)
class Outcome:
    """How one trial ended."""

    number: int
    overrides: list[str]
    folder: Path | None = None
    turns: float | None = None
    note: str = ""  # why it did not finish


class _Pruned(BaseException):
    """Ends a run from its watcher. No handler of a user's errors may catch it."""


def _distribution(key: str, spec: Any) -> Any:
    if isinstance(spec, list) and spec:
        plain = key in (*GROUPS, *TEXT_KEYS)
        return CategoricalDistribution([str(v) if plain else as_value(key, v) for v in spec])
    if not isinstance(spec, dict):
        raise BattleshipError(f"Give {key} a list of choices, or {{low: A, high: B}}.")
    ends = parse(Range, asdict(Range(0, 0)) | spec if {"low", "high"} <= spec.keys() else spec, key)
    try:
        if isinstance(ends.low, int) and isinstance(ends.high, int):
            return IntDistribution(ends.low, ends.high, ends.log, int(ends.step or 1))
        return FloatDistribution(ends.low, ends.high, ends.log, ends.step)
    except ValueError as error:
        raise BattleshipError(f"{key}: {error}") from None


def read_space(file: Path) -> dict[str, Any]:
    """Each key's distribution. Keys may be dotted or nested."""
    specs: dict[str, Any] = {}
    for key, value in flatten(OmegaConf.to_container(read_yaml(file)[1])):  # type: ignore[arg-type]
        above, _, last = key.rpartition(".")
        if above and not isinstance(value, list):
            specs.setdefault(above, {})[last] = value
        else:
            specs[key] = value
    try:
        if not specs:
            raise BattleshipError("It names no key to tune.")
        return {key: _distribution(key, spec) for key, spec in specs.items()}
    except BattleshipError as error:
        raise BattleshipError(f"{file}: {error}") from None


def _words(params: dict[str, Any]) -> list[str]:
    return [f"{key}={value}" for key, value in params.items()]


class Tuner:
    """A study in `folder`. Each trial adds its draw from `space` to the `overrides`."""

    def __init__(
        self, folder: Path, space: dict[str, Any], overrides: Sequence[str], lookup: Lookup = PLAIN
    ) -> None:
        self.folder, self.space, self.overrides, self.lookup = folder, space, overrides, lookup
        # A typo in the space must not wait for a trial, or leave a folder.
        first = {key: getattr(d, "choices", None) or [d.low] for key, d in space.items()}
        config = self._order({key: values[0] for key, values in first.items()}).config
        self._seed = config.seed
        self._about = [mark(asdict(config)), repr(sorted(space.items()))]

    def _order(self, params: dict[str, Any]) -> Order:
        return order_from_overrides([*self.overrides, *_words(params)], self.lookup)

    def run(self, trials: int, tell: Callable[[Outcome], None]) -> Outcome | None:
        """Go on until the study has `trials` trials, and return the best."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        with locked(self.folder, "study"):
            study = self._open()
            while (done := sum("outcome" in t.user_attrs for t in study.trials)) < trials:
                # Seeded afresh for each trial, so that a resumed study draws as an unbroken one.
                study.sampler = optuna.samplers.TPESampler(
                    seed=derive_seed(self._seed, done) % 2**32
                )
                outcome = self._try(study, study.ask(self.space), done + 1)
                self._write_table(study)
                tell(outcome)
            finished = study.get_trials(states=[TrialState.COMPLETE])
            return self._outcome(study.best_trial) if finished else None

    def _open(self) -> Any:
        storage = optuna.storages.JournalStorage(JournalFileBackend(str(self.folder / "study.log")))
        study = optuna.create_study(
            storage=storage,
            study_name="battleship",
            direction="minimize",
            pruner=optuna.pruners.MedianPruner(n_startup_trials=UNPRUNED),
            load_if_exists=True,
        )
        if study.user_attrs.get("about", self._about) != self._about:
            raise BattleshipError(
                f"{self.folder} holds a study with another space or other settings. "
                "Repeat its command, or choose another out=."
            )
        study.set_user_attr("about", self._about)
        for trial in study.get_trials(states=[TrialState.RUNNING]):  # its run will be resumed
            study.tell(trial.number, state=TrialState.FAIL)
            study.enqueue_trial(trial.params)
        return study

    def _try(self, study: Any, trial: Any, number: int) -> Outcome:
        reported, folder, turns, note = 0, None, None, ""

        def watch(_: Path, progress: "Progress", __: float | None) -> None:
            nonlocal reported
            if len(progress.curve) > reported:
                reported = len(progress.curve)
                trial.report(progress.score, reported)
                if progress.steps < order.config.steps and trial.should_prune():
                    raise _Pruned

        try:
            order = self._order(trial.params)
            folder = self.folder / f"trial_{mark(asdict(order.config))}"
            turns, state = carry_out(order_in(folder, order), watch).best_turns, TrialState.COMPLETE
        except _Pruned:
            state, note = TrialState.PRUNED, f"pruned at validation {reported}"
        except BattleshipError as error:
            state, note = TrialState.FAIL, f"failed: {error}"
        trial.set_user_attr("outcome", [number, folder and folder.name, turns, note])
        return self._outcome(study.tell(trial, turns, state))

    def _outcome(self, trial: Any) -> Outcome:
        number, name, turns, note = trial.user_attrs["outcome"]
        return Outcome(number, _words(trial.params), name and self.folder / name, turns, note)

    def _write_table(self, study: Any) -> None:
        rows = [
            [*trial.user_attrs["outcome"], *(trial.params[key] for key in self.space)]
            for trial in study.trials
            if "outcome" in trial.user_attrs
        ]
        header = ["trial", "run", "validation_turns", "note", *self.space]
        write_atomically(self.folder / "trials.csv", csv_bytes([header, *rows]))
