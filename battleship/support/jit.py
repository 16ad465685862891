"""The decorator for numba kernels, with a disk cache that cannot go stale or stop a run."""

import hashlib
import os
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from numbers import Number
from pathlib import Path
from threading import Lock
from time import thread_time
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.errors import NumbaError

from battleship.support.compiling import say_compiling

F = TypeVar("F", bound=Callable[..., Any])

SIZEABLE = 3.0  # CPU seconds of compiling that deserve a word
_SEAL = b"battleship-crc:"  # then four bytes; numba's files are pickles, which ignore what follows

_digests: dict[str, str] = {}
_configuring = Lock()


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


def _check_seal(file: Path) -> None:
    """Add a checksum to a new file, or check an old one's. Damaged machine code would crash."""
    with file.open("r+b") as stream:
        content, sealed, stored = stream.read().partition(_SEAL)
        checksum = zlib.crc32(content).to_bytes(4)
        if not sealed:
            with suppress(OSError):  # the disk is full
                os.write(stream.fileno(), _SEAL + checksum)
        elif stored[:4] != checksum:
            raise ValueError(f"{file} is damaged.")


class _CachedCompile:
    """Stands in for a kernel's `compile`. It opens the cache on first use, which spares imports."""

    def __init__(self, dispatcher: Any, digest: str) -> None:
        self._dispatcher, self._compile, self._digest = dispatcher, dispatcher.compile, digest
        self._opened = False

    def _open(self) -> None:
        # numba's own cache doesn't tell code that checks bounds from code that doesn't.
        folder = cache_folder() / (self._digest + "-checked" * bool(numba.config.BOUNDSCHECK))
        # With any other locator, numba would fall back on a folder that has no digest.
        settings = {"CACHE_DIR": str(folder), "CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
        previous = {name: getattr(numba.config, name, "") for name in settings}
        vars(numba.config).update(settings)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                self._dispatcher.enable_caching()
        finally:
            vars(numba.config).update(previous)

    def _files(self) -> list[Path]:
        folder = self._dispatcher.stats.cache_path
        pattern = f"*.{self._dispatcher.__name__}-*.nb[ic]"
        return list(Path(folder).glob(pattern)) if folder else []

    def _check_seals(self) -> None:
        for file in self._files():
            with suppress(OSError):  # another process has just replaced it, or owns it
                _check_seal(file)

    def __call__(self, signature: Any) -> Any:
        if signature in self._dispatcher.signatures:
            return self._compile(signature)
        with _configuring, suppress(OSError, RuntimeError):
            if not self._opened:
                self._opened = True
                self._open()
        # Reading may fail, and then writing. After a failed write the code is already in memory.
        for _ in ("read", "write"):
            try:
                self._check_seals()
                compiled = self._compile(signature)
                self._check_seals()
                return compiled
            except NumbaError:
                raise
            except Exception:  # a damaged pickle can raise anything
                for file in self._files():
                    with suppress(OSError):
                        file.unlink()
        return self._compile(signature)


def kernel(function: F) -> F:
    """Compile on first use, serial and without the GIL. With no usable cache, do without."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    # There may be no source file, as in a notebook, or no compiler, under NUMBA_DISABLE_JIT.
    with suppress(KeyError, OSError, AttributeError):
        dispatcher.compile = _CachedCompile(dispatcher, _digest(function.__module__))
    return cast(F, dispatcher)


class _CompileClock(event.Listener):
    """Adds up the time spent compiling. Compilations nest, and a cache hit is none."""

    def __init__(self) -> None:
        self._depth, self._since, self._seconds = 0, 0.0, 0.0

    def _tick(self, step: int) -> None:
        now = thread_time()
        self._seconds += now - self._since if self._depth else 0
        self._depth, self._since = self._depth + step, now
        if self._seconds > SIZEABLE:
            say_compiling()

    def on_start(self, _: object) -> None:
        self._tick(1)

    def on_end(self, _: object) -> None:
        self._tick(-1)


event.register("numba:compile", _CompileClock())
