"""`battleship train -m`: every combination of some overrides, each as a run of its own."""

import math
import os
import re
import shlex
import sys
import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from itertools import islice, product
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig

from battleship.agents.storage.identity import INCIDENTAL, mark
from battleship.api import launchers
from battleship.api.compose import PARTS, PLAIN, Lookup, compose, compose_data, hydra_session
from battleship.api.job import Job, Task
from battleship.api.overrides import protect, split_list, unquote
from battleship.api.run_spec import TEXT_KEYS, order_from_data
from battleship.study.runs import JOBS, earlier_recipes, note_overrides, read_run, telling
from battleship.support.code import code_argument
from battleship.support.console import say
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path
from battleship.support.parts import is_own
from battleship.support.signals import on_stop_signal

MAX_JOBS = 10_000


@dataclass
class Plan:
    """A sweep's jobs, and the reason for each combination that is not a valid config."""

    jobs: dict[Path, Job] = field(default_factory=dict)
    invalid: dict[str, str] = field(default_factory=dict)
    code: list[str] = field(default_factory=list)  # the own parts that playing the runs needs


def _choices(override: str, lookup: Lookup) -> list[str]:
    """`seed=0,1`, `seed=range(2)` or `reward=glob(*)` as single overrides."""
    key, _, value = protect([override])[0].partition("=")
    if key == "code":
        return [override]
    if key in TEXT_KEYS or (
        key in (*PARTS, "experiment") and re.search(r"[:/]|\.py|\.yaml", value)
    ):
        path = value.rpartition(":")[0] if key in PARTS and is_own(value) else value
        whole = os.path.lexists(user_path(path))  # a file may have a comma in its name
        values = [value] if whole else split_list(f"[{value}]")
        return [f"{key}={each}" for each in values or [value]]
    with hydra_session([override], lookup) as loader:
        parsed = OverridesParser.create(loader).parse_overrides([override])[0]
        if not parsed.is_sweep_override():
            return [override]
        if not parsed.is_discrete_sweep():
            raise BattleshipError(f"Give {key} a list of values, such as 0.1,0.5 or range(3).")
        values = list(islice(parsed.sweep_string_iterator(), MAX_JOBS + 1))
    return [f"{key}={each}" for each in values]


def _folder_for(sweep: Path, known_as: str, swept: Sequence[str]) -> Path:
    """A run is known by its config, so another sweep that asks for the same one finds it."""
    name = "_".join(re.sub(r"[^\w.]+", "-", item, flags=re.ASCII).strip("-") for item in swept)
    planned = next(sweep.glob(f"{JOBS}/*_{known_as}.json"), None)
    return sweep / (planned.stem if planned else f"{name[:100] or 'run'}_{known_as}")


def _with_earlier_defaults(data: dict[str, Any], earlier: dict[str, Any]) -> dict[str, Any]:
    """A sweep that an earlier version began keeps its values, though defaults have moved since.

    It lends numbers and switches, and the optimiser's name; nothing that could name code.
    """
    merged = dict(data)
    for key, value in earlier.items():
        if isinstance(value, dict) and isinstance(data.get(key), dict):
            merged[key] = _with_earlier_defaults(data[key], value)
        elif key in data and key not in ("seed", *INCIDENTAL):
            merged[key] = (
                value if isinstance(value, int | float) or key == "optimiser" else data[key]
            )
    return merged


def _plan(sweep: Path, axes: Sequence[list[str]], search: Sequence[str], lookup: Lookup) -> Plan:
    plan, earlier = Plan(), earlier_recipes(sweep)
    for chosen in product(*axes):
        swept = [item for item, axis in zip(chosen, axes, strict=True) if len(axis) > 1]
        try:
            data = compose_data("train", [*protect(chosen, TEXT_KEYS, ["code"]), *search], lookup)
            data = _with_earlier_defaults(data, earlier.get(frozenset(telling(chosen)), {}))
            config = order_from_data(data).config
        except BattleshipError as error:
            plan.invalid[" ".join(swept)] = str(error)
            continue
        folder = _folder_for(sweep, mark(asdict(config)), swept)
        note_overrides(folder, chosen)
        plan.jobs[folder] = Job(folder, data | {"threads": data["threads"] or 1})
        plan.code += [name for name in (config.network["name"], config.obs["name"]) if is_own(name)]
    if not plan.jobs:
        raise BattleshipError(next(iter(plan.invalid.values())))
    return plan


def _finished(job: Job) -> bool:
    try:
        return read_run(job.folder).finished
    except BattleshipError:
        return False


def _hydra_node(axes: Sequence[list[str]], for_hydra: Sequence[str], lookup: Lookup) -> DictConfig:
    """Hydra's own settings. A config file may hold them, so the groups that are not swept count."""
    launchers.require_launcher(for_hydra)
    fixed = protect([axis[0] for axis in axes if len(axis) == 1], TEXT_KEYS, ["code"])
    return compose("train", [*fixed, *for_hydra], lookup).hydra


def _axes(overrides: Sequence[str], lookup: Lookup) -> list[list[str]]:
    # As in a single run, a key's last value holds.
    axes = list({item.partition("=")[0]: _choices(item, lookup) for item in overrides}.values())
    if not 1 <= math.prod(map(len, axes)) <= MAX_JOBS:
        raise BattleshipError(
            f"A sweep has from 1 to {MAX_JOBS:,} jobs. Check the lists of values."
        )
    return axes


def run_sweep(overrides: Sequence[str], lookup: Lookup = PLAIN) -> int:
    """Train every combination that the sweep's folder lacks, and return the exit status."""
    out = f"sweeps/{datetime.now():%Y%m%d-%H%M%S}"
    for_hydra: list[str] = []
    for_jobs: list[str] = []
    for override in overrides:
        key, _, value = override.lstrip("+").partition("=")
        if key == "resume":
            raise BattleshipError("To go on with a sweep, repeat its command with the same out=.")
        if key in ("out", "hydra.sweep.dir"):
            out = unquote(value) if value not in ("", "null") else out
        else:
            (for_hydra if key.startswith("hydra") else for_jobs).append(override)
    folder = user_path(out)
    hydra = _hydra_node(_axes(for_jobs, lookup), for_hydra, lookup)
    in_files = [f"{key}={values}" for key, values in (hydra.sweeper.get("params") or {}).items()]
    search = [item for item in for_hydra if "hydra.searchpath=" in item]
    plan = _plan(folder.absolute(), _axes([*in_files, *for_jobs], lookup), search, lookup)
    for name, cause in plan.invalid.items():
        say(f"Skipping {name}: {cause}")
    pending = [job for job in plan.jobs.values() if not _finished(job)]
    say(f"Training {len(pending)} of {len(plan.jobs)} runs in {folder}")

    stop = folder.absolute() / JOBS / f"{uuid.uuid4().hex}.stop"
    causes, signal = _train(Task(pending, stop, Path.cwd(), os.getpid()), hydra.launcher)
    if signal:
        say(f"Stopped and saved. To go on, repeat the command with {shlex.quote(f'out={folder}')}")
        return 128 + signal
    failures, total = dict(plan.invalid), len(plan.jobs) + len(plan.invalid)
    for job, failure in zip(pending, causes, strict=True):
        if not _finished(job):
            failures[job.folder.name] = failure or "It did not finish."
    for name, cause in failures.items():
        print(f"error: {name}: {cause}", file=sys.stderr)
    say(f"{total - len(failures)} of {total} runs are finished. Logs are in {folder / JOBS}")
    if len(failures) < total:
        code = [code_argument(plan.code)] if plan.code else []
        say(f"Compare them with: {shlex.join(['battleship', 'report', str(folder), *code])}")
    return 1 if failures else 0


def _train(task: Task, launcher: DictConfig) -> tuple[list[str | None], int]:
    """Why each job failed, and the number of any signal that stopped the sweep."""
    if not task.jobs:
        return [], 0
    signals: list[int] = []

    def ask_jobs_to_save(number: int) -> None:
        if signals:  # a second Ctrl-C doesn't wait for them
            raise KeyboardInterrupt
        signals.append(number)
        task.stop.touch()

    launchers.prepare(launcher, len(task.jobs))
    with on_stop_signal(ask_jobs_to_save):
        causes = launchers.launch(task, launcher)
    task.stop.unlink(missing_ok=True)
    return causes, signals[0] if signals else 0
