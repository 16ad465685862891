"""Telling the user of a command, once, why its first run is slow.

The right to speak is a file. Worker processes find it through the environment, and whichever
process deletes it says the line.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

NOTICE = "Compiling for this machine. This can take a minute, and later runs reuse the result."
_FOLDER = "BATTLESHIP_NOTICE_FOLDER"


def _token(folder: str) -> Path:
    """Named after stderr, so that a child whose output is captured cannot use it up."""
    stderr = os.fstat(2)
    return Path(folder, f"{stderr.st_dev}-{stderr.st_ino}")


@contextmanager
def announce_compiling() -> Iterator[None]:
    """Within this, a long compilation is announced, unless Python code has taken over stderr."""
    with ExitStack() as stack:
        if _FOLDER not in os.environ and sys.stderr is sys.__stderr__:
            with suppress(OSError):
                folder = stack.enter_context(TemporaryDirectory(prefix="battleship-"))
                _token(folder).touch()
                os.environ[_FOLDER] = folder
                stack.callback(os.environ.pop, _FOLDER, None)
        yield


def say_compiling() -> None:
    """Print the notice, if a command wants it and none of its processes has printed it."""
    with suppress(KeyError, OSError):
        _token(os.environ[_FOLDER]).unlink()
        print(NOTICE, file=sys.stderr, flush=True)
