"""Finding checkpoints, without loading torch."""

import os
from pathlib import Path

from battleship.support.errors import BattleshipError, unknown
from battleship.support.files import user_path

PRETRAINED = Path(__file__).resolve().parents[1] / "pretrained"
BEST, LAST, RESUME = "best.safetensors", "last.safetensors", "resume.safetensors"


def pretrained_names() -> list[str]:
    """The agents in the package, as `pretrained/<name>`."""
    return sorted(f"pretrained/{file.stem}" for file in PRETRAINED.glob("*.safetensors"))


def find_checkpoint(name: str | os.PathLike[str]) -> Path:
    """The file that a path, a run folder or `pretrained/<name>` stands for."""
    path = user_path(name)
    if path.as_posix() in pretrained_names():
        return PRETRAINED / f"{path.name}.safetensors"
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
        for file in (path / BEST, path / LAST):
            if file.is_file():
                return file
        raise BattleshipError(f"The folder {path} holds no {BEST}. Is it a run folder?")
    if os.path.lexists(path):
        return path
    if path.parent.as_posix() == "pretrained":
        raise unknown("pretrained agent", path.as_posix(), pretrained_names())
    raise BattleshipError(f"There is no checkpoint at {path}. Give a file or a run folder.")


def read_checkpoint(name: str | os.PathLike[str]) -> bytes:
    """A checkpoint's bytes. No file stays open, so training can replace it on any system."""
    path = find_checkpoint(name)
    if not path.is_file():
        raise BattleshipError(f"{path} is not a file, so it cannot be a checkpoint.")
    try:
        return path.read_bytes()
    except OSError as error:
        raise BattleshipError(f"Cannot read {path}: {error.strerror}.") from None
