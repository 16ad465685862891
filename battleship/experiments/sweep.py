"""`battleship train -m`: every combination of some overrides, each as a run of its own."""

import re
import shlex
import sys
import uuid
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import product
from pathlib import Path

from battleship.agents.storage.identity import mark
from battleship.agents.storage.run_folder import refuse_earlier_runs
from battleship.compose.composing import PLAIN, Lookup
from battleship.compose.overrides import key_of
from battleship.compose.sweeping import axes_of, unswept
from battleship.experiments.job import Job
from battleship.experiments.launchers import find_launcher
from battleship.experiments.run_spec import code_words, spec_from_composed
from battleship.experiments.runs import JOBS, note_overrides, read_run
from battleship.experiments.settling import compose_run
from battleship.support.console import say
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path
from battleship.support.signals import on_stop_signal


def _run_folder(sweep: Path, known_as: str, swept: Sequence[str]) -> Path:
    """A run is known by its config, so another sweep that asks for the same one finds it."""
    name = "_".join(re.sub(r"[^\w.]+", "-", item, flags=re.ASCII).strip("-") for item in swept)
    planned = next(sweep.glob(f"{JOBS}/*_{known_as}.json"), None)
    return sweep / (planned.stem if planned else f"{name[:100] or 'run'}_{known_as}")


def _plan(
    sweep: Path, axes: Sequence[list[str]], lookup: Lookup
) -> tuple[list[Job], dict[str, str], list[str]]:
    """The jobs, why any combination is invalid, and the `code=` that playing the runs needs."""
    jobs: dict[Path, Job] = {}
    invalid, parts, said = {}, [], Counter[str]()
    stop = sweep / JOBS / f"{uuid.uuid4().hex}.stop"
    for number, chosen in enumerate(product(*axes)):
        swept = [word for word, axis in zip(chosen, axes, strict=True) if len(axis) > 1]
        typed = [word for word in chosen if not re.match(r"hydra|out$", key_of(word))]
        try:
            place = f"hydra.sweep.dir={sweep}", f"hydra.job.num={number}"
            composed = compose_run([*chosen, *place], lookup)
            composed.set("threads", composed.data()["threads"] or 1)
            data = composed.data()
            how = composed.get("hydra.job.env_set"), composed.get("hydra.launcher")
            spec = spec_from_composed(composed)
        except BattleshipError as error:
            invalid[" ".join(swept)] = str(error)
            continue
        spec.refuse_changed_code(sweep)
        folder = _run_folder(sweep, mark(spec.config.stored()), swept)
        note_overrides(folder, typed)
        said.update(spec.lines if folder not in jobs else ())
        jobs[folder] = Job(number, folder, data, *how, Path.cwd(), stop)
        parts += [spec.config.network, spec.config.obs]
    if not jobs:
        raise BattleshipError(next(iter(invalid.values())))
    for line, count in said.items():
        say(line if count == len(jobs) else f"{line} ({count} of the runs)")
    return list(jobs.values()), invalid, code_words(parts)


def _finished(job: Job) -> bool:
    try:
        return read_run(job.folder).finished
    except BattleshipError:
        return False


def _train(jobs: Sequence[Job]) -> tuple[dict[str, str], list[int]]:
    """Why each failed job did, and the number of any signal that stopped the sweep."""
    failures, signals = {}, list[int]()

    def ask_jobs_to_save(number: int) -> None:
        if signals:  # a second Ctrl-C doesn't wait for them
            raise KeyboardInterrupt
        signals.append(number)
        jobs[0].stop.touch()

    launch = find_launcher(jobs[0].launcher)
    with on_stop_signal(ask_jobs_to_save):
        for job, failure in launch(jobs):
            if not _finished(job):
                failures[job.folder.name] = failure or "It did not finish."
            if not signals:
                say(f"{'Failed' if job.folder.name in failures else 'Finished'} {job.folder.name}")
    jobs[0].stop.unlink(missing_ok=True)
    return failures, signals


def run_sweep(overrides: Sequence[str], lookup: Lookup = PLAIN) -> int:
    """Train every combination that the sweep's folder lacks, and return the exit status."""
    keys = list(map(key_of, overrides))
    if "resume" in keys:
        raise BattleshipError("To go on with a sweep, repeat its command with the same out=.")
    base = unswept(overrides, lookup)
    base.apply_hydra_settings()
    out = (None if "out" in keys else base.get("hydra.sweep.dir")) or base.get("out")
    folder = user_path(str(out or f"sweeps/{datetime.now():%Y%m%d-%H%M%S}"))
    refuse_earlier_runs(folder)
    in_files = [f"{key}={text}" for key, text in (base.get("hydra.sweeper.params") or {}).items()]
    jobs, invalid, code = _plan(folder.absolute(), axes_of([*in_files, *overrides], lookup), lookup)
    for name, cause in invalid.items():
        say(f"Skipping {name}: {cause}")
    pending = [job for job in jobs if not _finished(job)]
    say(f"Training {len(pending)} of {len(jobs)} runs in {folder}")

    failed, signals = _train(pending) if pending else ({}, [])
    if signals:
        say(f"Stopped and saved. To go on, repeat the command with {shlex.quote(f'out={folder}')}")
        return 128 + signals[0]
    failures, total = invalid | failed, len(jobs) + len(invalid)
    for name, cause in failures.items():
        print(f"error: {name}: {cause}", file=sys.stderr)
    say(f"{total - len(failures)} of {total} runs are finished. Logs are in {folder / JOBS}")
    if len(failures) < total:
        say(f"Compare them with: battleship report {shlex.join([str(folder), *code])}")
    return 1 if failures else 0
