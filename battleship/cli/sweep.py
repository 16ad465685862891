"""`battleship train -m`: every combination of some overrides, through one of Hydra's launchers."""

import json
import math
import os
import re
import shlex
import sys
import uuid
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from importlib.util import find_spec
from itertools import islice, product
from pathlib import Path

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from joblib import cpu_count

from battleship.agents.config import TrainConfig
from battleship.cli.config import compose_data, hydra_session, protect, split_list, unquote
from battleship.cli.job import Job, Task
from battleship.cli.train import TEXT_KEYS
from battleship.study.runs import INCIDENTAL, JOBS, note_overrides, read_run
from battleship.support.console import say
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path
from battleship.support.schema import parse
from battleship.support.seeds import derive_seed
from battleship.support.signals import on_stop_signal
from battleship.support.workers import NEEDS_RAY, cluster_address

MAX_JOBS = 10_000


def _choices(override: str) -> list[str]:
    """`seed=0,1`, `seed=range(2)` or `reward=glob(*)` as single overrides."""
    key, _, value = protect([override])[0].partition("=")
    if key in TEXT_KEYS:
        values = [value] if os.path.lexists(user_path(value)) else split_list(f"[{value}]")
        return [f"{key}={each}" for each in values or [value]]
    with hydra_session([override]):
        parser = OverridesParser.create(GlobalHydra.instance().config_loader())
        parsed = parser.parse_overrides([override])[0]
        if not parsed.is_sweep_override():
            return [override]
        if not parsed.is_discrete_sweep():
            raise BattleshipError(f"Give {key} a list of values, such as 0.1,0.5 or range(3).")
        values = list(islice(parsed.sweep_string_iterator(), MAX_JOBS + 1))
    return [f"{key}={each}" for each in values]


def _folder_for(sweep: Path, config: TrainConfig, swept: Sequence[str]) -> Path:
    """A run is known by its config, so another sweep that asks for the same one finds it."""
    settings = {key: value for key, value in asdict(config).items() if key not in INCIDENTAL}
    mark = f"{derive_seed(json.dumps(settings, sort_keys=True)) % 16**10:010x}"
    name = "_".join(re.sub(r"[^\w.]+", "-", item, flags=re.ASCII).strip("-") for item in swept)
    planned = next(sweep.glob(f"{JOBS}/*_{mark}.json"), None)
    return sweep / (planned.stem if planned else f"{name[:100] or 'run'}_{mark}")


def _plan(sweep: Path, overrides: Sequence[str]) -> tuple[list[Job], dict[str, str]]:
    """The jobs, and the reason for each combination that is not a valid config."""
    # As in a single run, a key's last value holds.
    axes = list({item.partition("=")[0]: _choices(item) for item in overrides}.values())
    if not 1 <= math.prod(map(len, axes)) <= MAX_JOBS:
        raise BattleshipError(
            f"A sweep has from 1 to {MAX_JOBS:,} jobs. Check the lists of values."
        )
    jobs: dict[Path, Job] = {}
    invalid = {}
    for chosen in product(*axes):
        swept = [item for item, axis in zip(chosen, axes, strict=True) if len(axis) > 1]
        try:
            data = compose_data("train", protect(chosen, TEXT_KEYS))
            folder = _folder_for(sweep, parse(TrainConfig, data), swept)
        except BattleshipError as error:
            invalid[" ".join(swept)] = str(error)
            continue
        note_overrides(folder, chosen)
        jobs[folder] = Job(folder, data | {"threads": data["threads"] or 1})
    if not jobs:
        raise BattleshipError(next(iter(invalid.values())))
    return list(jobs.values()), invalid


def _finished(job: Job) -> bool:
    try:
        return read_run(job.folder).finished
    except BattleshipError:
        return False


def _launcher_defaults(overrides: Sequence[str], jobs: int) -> list[str]:
    launcher = dict(item.partition("=")[::2] for item in overrides).get("hydra/launcher", "joblib")
    if launcher == "joblib":
        return [f"hydra.launcher.n_jobs={min(cpu_count(), jobs)}", "hydra.launcher.batch_size=1"]
    if launcher != "ray":
        return []
    if not find_spec("hydra_plugins.hydra_ray_launcher"):
        raise BattleshipError(f"hydra/launcher=ray {NEEDS_RAY}")
    if os.environ.get("RAY_ADDRESS"):
        cluster_address()
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    # The launcher would otherwise set a store size, which Ray refuses on an existing cluster.
    settings = ("object_store_memory=null", "include_dashboard=false", "logging_level=error")
    return [f"++hydra.launcher.ray.init.{setting}" for setting in settings]


def _launch(task: Task, overrides: Sequence[str]) -> list[str | None]:
    """Why each job failed, or None."""
    where = protect([f"hydra.sweep.dir={task.stop.parent}"], ["hydra.sweep.dir"])
    arguments = [*_launcher_defaults(overrides, len(task.jobs)), *overrides, *where]
    with hydra_session(overrides):
        hydra = GlobalHydra.instance().hydra
        assert hydra is not None
        try:
            batches = hydra.multirun("sweep", task, [*arguments, f"job=range({len(task.jobs)})"])
        except Exception as error:  # each launcher has its own errors for a lost node
            cause = " ".join(str(error).split())[:300] or type(error).__name__
            return [f"The launcher failed: {cause}"] * len(task.jobs)
    task.stop.unlink(missing_ok=True)
    return [job.return_value for batch in batches for job in batch]


def run_sweep(overrides: Sequence[str]) -> int:
    """Train every combination that the sweep's folder lacks, and return the exit status."""
    out, for_hydra, for_jobs = f"sweeps/{datetime.now():%Y%m%d-%H%M%S}", [], []
    for override in overrides:
        key, _, value = override.lstrip("+").partition("=")
        if key == "resume":
            raise BattleshipError("To go on with a sweep, repeat its command with the same out=.")
        if key in ("out", "hydra.sweep.dir"):
            out = unquote(value) if value not in ("", "null") else out
        elif key.startswith("hydra"):
            for_hydra.append(override)
        else:
            for_jobs.append(override)
    folder = user_path(out)
    compose_data("sweep", [*_launcher_defaults(for_hydra, 1), *for_hydra])  # typos fail now
    jobs, failures = _plan(folder.absolute(), for_jobs)
    for name, cause in failures.items():
        say(f"Skipping {name}: {cause}")
    total = len(jobs) + len(failures)

    pending = [job for job in jobs if not _finished(job)]
    say(f"Training {len(pending)} of {len(jobs)} runs in {folder}")
    sys.stdout.flush()
    stop = folder.absolute() / JOBS / f"{uuid.uuid4().hex}.stop"
    signals: list[int] = []

    def ask_jobs_to_save(number: int) -> None:
        if signals:  # a second Ctrl-C doesn't wait for them
            raise KeyboardInterrupt
        signals.append(number)
        stop.touch()

    with on_stop_signal(ask_jobs_to_save):
        causes = _launch(Task(pending, stop, Path.cwd(), os.getpid()), for_hydra) if pending else []
    if signals:
        say(f"Stopped and saved. To go on, repeat the command with {shlex.quote(f'out={folder}')}")
        return 128 + signals[0]
    for job, failure in zip(pending, causes, strict=True):
        if not _finished(job):
            failures[job.folder.name] = failure or "It did not finish."
    for name, cause in failures.items():
        print(f"error: {name}: {cause}", file=sys.stderr)
    say(f"{total - len(failures)} of {total} runs are finished. Logs are in {folder / JOBS}")
    if len(failures) < total:
        say(f"Compare them with: battleship report {shlex.quote(str(folder))}")
    return 1 if failures else 0
