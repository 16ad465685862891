"""A run's folder: one writer at a time, and never on top of an earlier run."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import datetime
from itertools import count
from pathlib import Path

from battleship.agents.config import TrainConfig
from battleship.support.errors import BattleshipError
from battleship.support.files import LOCK, locked, user_path, write_atomically
from battleship.support.schema import parse

CONFIG = "config.json"


def _new_name(config: TrainConfig) -> Path:
    stem = f"{config.agent.name}-{datetime.now():%Y%m%d-%H%M%S}"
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
    text = json.dumps(asdict(replace(config, out=str(folder))), indent=2)
    write_atomically(folder / CONFIG, f"{text}\n".encode())


def read_config(name: str | os.PathLike[str]) -> TrainConfig:
    """The config of the run in this folder, or of the run that this checkpoint belongs to."""
    folder = user_path(name)
    if folder.suffix == ".safetensors":
        folder = folder.parent
    try:
        return replace(
            parse(TrainConfig, json.loads((folder / CONFIG).read_bytes())), out=str(folder)
        )
    except OSError:
        raise BattleshipError(f"{folder} is not a run folder: it has no {CONFIG}.") from None
    except (ValueError, RecursionError) as error:
        raise BattleshipError(f"{folder / CONFIG} is damaged: {error}") from None
