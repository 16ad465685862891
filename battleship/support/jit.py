"""The decorator for numba kernels. numba caches them, in a folder that is keyed on their source."""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from numbers import Number
from pathlib import Path
from pickle import STOP
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from battleship.support.errors import warn

F = TypeVar("F", bound=Callable[..., Any])

NOTICE = "Compiling for this machine. This can take a minute, and later runs reuse the result."

_digests: dict[str, str] = {}


def _constant(value: object) -> bytes:
    """What numba would freeze into a kernel that names this global, or nothing."""
    if isinstance(value, tuple):
        return b",".join(map(_constant, value))
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return repr(value).encode() if isinstance(value, Number) else b""


def _is_compiled(value: object) -> bool:
    """Whether this is a kernel or an intrinsic: numba's wrapper around a function."""
    return type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__")


def _digest(module: str) -> str:
    """Hash a module's source with the kernels, intrinsics and constants that it imports by name.

    numba only watches the file that defines a kernel, although it bakes all of these in.
    """
    if module not in _digests:
        names = vars(sys.modules[module])
        digest = hashlib.sha256(Path(names["__file__"]).read_bytes())
        for name, value in sorted(names.items()):
            if frozen := _constant(value):
                digest.update(name.encode() + frozen)
            elif _is_compiled(value) and value.__module__ != module:
                digest.update(_digest(value.__module__).encode())
        _digests[module] = digest.hexdigest()[:16]
    return _digests[module]


def cache_folder() -> Path:
    """Where the kit keeps what it can make again. It may not exist yet, or be writable."""
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("NUMBA_CACHE_DIR") or home) / "battleship-rl"


@cache
def _is_usable(folder: Path) -> bool:
    """Whether numba can keep kernels here. Its files are pickles, so a whole one ends in STOP."""
    folder.mkdir(parents=True, exist_ok=True)
    if not all(file.read_bytes().endswith(STOP) for file in folder.glob("*/*.nb[ic]")):
        warn(f"Every start compiles again, as the kernel cache is damaged. Delete {folder}")
        return False
    return os.access(folder, os.W_OK)


def kernel(function: F) -> F:
    """Compile on first use, serial and without the GIL. With no usable cache, do without."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    # There may be no source file, as in a notebook, no home folder or no right to write.
    with suppress(KeyError, RuntimeError, OSError):
        # numba's cache doesn't tell code that checks bounds from code that doesn't.
        name = _digest(function.__module__) + "-checked" * bool(numba.config.BOUNDSCHECK)
        if _is_usable(folder := cache_folder() / "kernels" / name):
            usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            try:
                return cast(F, numba.njit(cache=True, **options)(function))
            finally:
                numba.config.CACHE_DIR = usual
    return cast(F, numba.njit(**options)(function))


class _Notice(event.Listener):
    said = False

    def on_start(self, _: object) -> None:
        if not self.said and sys.stderr.isatty():
            self.said = True
            print(NOTICE, file=sys.stderr)

    def on_end(self, _: object) -> None:
        pass


def announce_compiling() -> AbstractContextManager[Any]:
    """Within this, a user at a terminal is told once why a first run is slow."""
    return event.install_listener("numba:compile", _Notice())
