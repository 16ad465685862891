"""The decorator for numba kernels, with a disk cache that cannot go stale."""

import hashlib
import os
import sys
from collections.abc import Callable
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

F = TypeVar("F", bound=Callable[..., Any])

_digests: dict[str, str] = {}


def _constant(value: object) -> bytes:
    """What numba would freeze into a kernel that names this global, or nothing."""
    if isinstance(value, tuple):
        return b",".join(map(_constant, value))
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return repr(value).encode() if isinstance(value, Number) else b""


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
            elif isinstance(value, Dispatcher | _Intrinsic) and value.__module__ != module:
                digest.update(_digest(value.__module__).encode())
        _digests[module] = digest.hexdigest()[:16]
    return _digests[module]


def cache_root() -> Path:
    """The folder for what can be made again."""
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("NUMBA_CACHE_DIR") or home) / "battleship-rl"


def kernel(function: F) -> F:
    """Compile on first use, serial and without the GIL. With no writable cache, do without."""
    options = {"nogil": True, "error_model": "numpy"}
    previous = numba.config.CACHE_DIR
    try:
        folder = cache_root() / _digest(function.__module__)
        folder.mkdir(parents=True, exist_ok=True)
        numba.config.CACHE_DIR = str(folder)
        return cast(F, numba.njit(cache=os.access(folder, os.W_OK), **options)(function))
    except (KeyError, OSError, RuntimeError):  # KeyError: no source file, as in a notebook
        return cast(F, numba.njit(**options)(function))
    finally:
        numba.config.CACHE_DIR = previous
