"""Paths, hashes, and writing so that a crash or a full disk never damages what was there."""

import hashlib
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from battleship.support.errors import BattleshipError

LOCK = ".lock"


def user_path(text: str | os.PathLike[str]) -> Path:
    """A path as typed. `~` is the home folder, and backslashes separate unless the name has one."""
    path = Path(os.path.expanduser(text))  # noqa: PTH111 - Path.expanduser raises on "~name"
    return path if os.path.lexists(path) else Path(str(path).replace("\\", "/"))


def text_hash(*parts: object) -> str:
    """A hash of values whose `repr` is the same in every process."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


@lru_cache(maxsize=4096)
def _file_hash(path: Path, *version: int) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def file_hash(path: Path) -> str:
    """A file's sha256, or "" if it cannot be read. An unchanged file is read only once."""
    try:
        status = path.stat()
        return _file_hash(path, status.st_ino, status.st_size, status.st_ctime_ns)
    except OSError:
        return ""


def new_file(text: str | os.PathLike[str], overwrite: bool) -> Path:
    """A path to write to later. Whatever would stop that is refused now, before any long work."""
    path = user_path(text)
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a long name
        raise BattleshipError(f"{path} is a folder, not a plain file. Name a file.")
    if os.path.lexists(path) and not overwrite:
        raise BattleshipError(f"{path} exists. Choose another name, or pass overwrite=true.")
    above = next(folder for folder in path.absolute().parents if os.path.lexists(folder))
    if not (above.is_dir() and os.access(above, os.W_OK)):
        raise BattleshipError(f"Cannot write {path}: {above} is not a folder that can be written.")
    return path


def _replace(source: Path, target: Path) -> None:
    """Windows refuses while anyone is reading the target, which takes them only a moment."""
    for _ in range(20):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.05)
    source.replace(target)


def write_atomically(path: Path, data: bytes) -> None:
    """Write to a temporary file beside `path`, flush it to disk, then rename it."""
    target = Path(os.path.realpath(path))  # write through a symlink, and keep the link
    temporary = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        if target.exists() and not target.is_file():  # the rename would replace a pipe or device
            raise BattleshipError(f"Cannot write {path}: it is not a plain file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _replace(temporary, target)
        finally:
            temporary.unlink(missing_ok=True)
    except FileExistsError as error:
        raise BattleshipError(f"Cannot write {path}: {error.filename} is not a folder.") from error
    except OSError as error:
        raise BattleshipError(f"Cannot write {path}: {error.strerror or error}.") from error


def _point(link: Path, target: str, scratch: Path) -> None:
    """Make `link` a symbolic link in one step, whatever it was."""
    (scratch / "link").symlink_to(target)
    (scratch / "link").replace(link)


def write_together(folder: Path, names: Sequence[str], write: Callable[[Path], None]) -> None:
    """Replace the files of these `names` by those that `write` puts into the folder that it gets.

    Whenever this is killed, a reader finds all the old files or all the new ones. A rename moves
    only one file, so for a moment each is a link through `.current`, and that link is switched.
    """
    scratch, current = folder / f".saving-{uuid.uuid4().hex}", folder / ".current"
    old, new = scratch / "old", scratch / "new"
    try:
        old.mkdir(parents=True)
        new.mkdir()
        write(new)
        for name in names:
            if (folder / name).is_file():
                shutil.copy2(folder / name, old)
        for file in (*old.iterdir(), *new.iterdir()):
            with file.open("r+b") as stream:
                os.fsync(stream.fileno())
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    try:
        _point(current, f"{scratch.name}/old", scratch)
    except OSError:  # no links here, as on Windows: a kill may leave files missing, but none mixed
        for name in reversed(names):
            (folder / name).unlink(missing_ok=True)
    else:
        for name in names:
            if (old / name).exists() or (new / name).exists():
                _point(folder / name, f"{current.name}/{name}", scratch)
        _point(current, f"{scratch.name}/new", scratch)
    for name in names:
        if (new / name).exists():
            _replace(new / name, folder / name)
        else:
            (folder / name).unlink(missing_ok=True)
    current.unlink(missing_ok=True)
    for leftover in folder.glob(".saving-*"):
        shutil.rmtree(leftover, ignore_errors=True)


@contextmanager
def locked(folder: Path, holder: str) -> Iterator[None]:
    """Make `folder` and keep other processes out. The system frees the lock if this one dies.

    The lock's file is left in place: to delete it would let two processes lock two files.
    """
    from filelock import FileLock, Timeout  # it loads asyncio, which few commands need

    lock = FileLock(folder / LOCK, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise BattleshipError(f"Another {holder} is writing to {folder}. Stop it first.") from None
    except OSError as error:
        raise BattleshipError(f"Cannot use {folder} as a folder: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()
