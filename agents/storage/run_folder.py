"""A run's folder: one writer at a time, and never on top of an earlier run."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from battleship.agents.config import TrainConfig
from battleship.agents.storage.catalog import RESUME
from battleship.support.errors import BattleshipError
from battleship.support.files import LOCK, locked, user_path, write_atomically
from battleship.support.formats import is_earlier, upgrade
from battleship.support.importing import title_in
from battleship.support.schema import parse

CONFIG = "config.json"


def _new_name(config: TrainConfig) -> Path:
    stem = f"{title_in(config.agent['name'])}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in count(1):
        folder = Path("runs", stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return folder


def _refuse_used(folder: Path) -> None:
    if os.path.isdir(folder) and any(entry.name != LOCK for entry in folder.iterdir()):  # noqa: PTH112
        cure = "resume it with resume=" if (folder / CONFIG).exists() else "empty it"
        raise BattleshipError(f"{folder} is not empty. Choose another out=, or {cure}.")


@contextmanager
def claim(config: TrainConfig, resume: bool) -> Iterator[Path]:
    """Lock the run's folder."""
    folder = user_path(config.out) if config.out else _new_name(config)
    if not resume:
        _refuse_used(folder)
    with locked(folder, "run"):
        if not resume:
            _refuse_used(folder)  # another run may have come and gone since the first look
        for leftover in folder.glob(".*.tmp"):
            leftover.unlink()
        yield folder


def write_config(folder: Path, config: TrainConfig) -> None:
    """Store every value of a run's config."""
    text = json.dumps(replace(config, out=str(folder)).stored(), indent=2)
    write_atomically(folder / CONFIG, f"{text}\n".encode())


def run_folder(name: str | os.PathLike[str]) -> Path:
    """This folder, or that of the run that this checkpoint belongs to."""
    path = user_path(name)
    return path.parent if path.suffix == ".safetensors" else path


def stored_config(folder: Path) -> dict[str, Any]:
    """A run's config.json as it was written."""
    try:
        return dict(json.loads((folder / CONFIG).read_bytes()))
    except OSError:
        raise BattleshipError(f"{folder} is not a run folder: it has no {CONFIG}.") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise BattleshipError(f"{folder / CONFIG} is damaged: {error}") from None


def _stage_reached(folder: Path) -> int:
    """As the resume state has it. If that is missing or damaged, resuming says so."""
    try:
        with safe_open(folder / RESUME, "numpy") as file:
            return int(json.loads(file.metadata()["progress"])["stage"])
    except (OSError, SafetensorError, KeyError, TypeError, ValueError):
        return 0


def read_config(name: str | os.PathLike[str]) -> TrainConfig:
    """The config with which the run in this folder goes on."""
    stored = stored_config(folder := run_folder(name))
    try:
        config = parse(TrainConfig, upgrade("config", stored, stage=_stage_reached(folder)))
    except BattleshipError as error:
        raise BattleshipError(f"{folder / CONFIG} is damaged: {error}") from None
    return replace(config, out=str(folder))


def refuse_earlier_runs(folder: Path) -> None:
    """Refuse to add runs to a sweep or a tuning folder that an earlier release began."""
    for file in folder.glob(f"*/{CONFIG}"):
        try:
            stored = stored_config(file.parent)
        except BattleshipError:
            continue
        if is_earlier(stored) or "earlier_recipe" in stored:
            raise BattleshipError(
                f"An earlier release began {folder}, and new runs would not be comparable with its "
                "runs. Choose another out=. `battleship report` still reads this folder, and "
                "resume= finishes a run in it."
            )
