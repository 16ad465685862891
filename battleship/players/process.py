"""A child process that answers a line with a line, within a deadline, and never outlives us."""

import os
import selectors
import shutil
import signal
import subprocess
import sys
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import monotonic

import psutil

from battleship.game.strategy import StrategyError
from battleship.support.errors import BattleshipError

MAX_LINE = 16_384  # bytes; the largest board's heatmap fits
NOBODY = 65534  # that user's id
GRACE = 0.2  # seconds to exit by itself once its input is closed

# Reads a pipe that closes when we die, even by SIGKILL, and then kills the child's group.
_GUARD = "import os,sys; sys.stdin.read(); os.killpg(int(sys.argv[1]), 9)"


class ProcessTimeout(StrategyError):
    """The process did not answer in time."""


def _in_sandbox(command: Sequence[str], hidden: Sequence[Path]) -> list[str]:
    """The command under bubblewrap. It sees all but the `hidden` paths and the other processes."""
    words = ["bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--unshare-user"]
    words += ["--uid", str(os.getuid() or NOBODY), "--cap-drop", "ALL"]  # root could unmount
    for path in map(os.path.realpath, hidden):
        if Path(path).is_dir():
            words += ["--tmpfs", path]
        elif Path(path).is_file():
            words += ["--ro-bind", os.devnull, path]
    return [*words, "--", *command]


@cache
def can_hide_files() -> bool:
    """Whether bubblewrap is installed, and allowed to make its namespaces."""
    if not shutil.which("bwrap"):
        return False
    return subprocess.run(_in_sandbox(["true"], ()), capture_output=True).returncode == 0


class LineProcess:
    """`command`, started without a shell and in a process group of its own. Errors are final."""

    def __init__(self, command: Sequence[str], folder: Path, hidden: Sequence[Path]) -> None:
        if os.name != "posix":
            raise BattleshipError("Your own strategies need Linux, macOS or WSL.")
        if hidden and can_hide_files():
            command = _in_sandbox(command, hidden)
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        try:
            child = subprocess.Popen(
                command, 0, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, start_new_session=True
            )
        except OSError as error:
            raise StrategyError(f"could not start {command[0]}: {error.strerror}") from None
        guard = subprocess.Popen(
            [sys.executable, "-ISc", _GUARD, str(child.pid)],
            stdin=pipe,
            stdout=nowhere,
            stderr=nowhere,
            start_new_session=True,
        )
        self._child, self._selector = child, selectors.DefaultSelector()
        self.close = weakref.finalize(self, _end, child, guard, self._selector)
        streams = filter(None, (child.stdin, child.stdout, child.stderr))
        self._stdin, self._stdout, stderr = (stream.fileno() for stream in streams)
        os.set_blocking(self._stdin, False)
        self._selector.register(self._stdout, selectors.EVENT_READ)
        self._selector.register(stderr, selectors.EVENT_READ)
        self._unread = self._stderr = b""

    def send(self, line: str) -> None:
        try:
            os.write(self._stdin, f"{line}\n".encode())
        except BlockingIOError:
            raise StrategyError("does not read its input") from None
        except BrokenPipeError:
            pass  # reading finds out how it ended

    def read(self, timeout: float) -> list[str]:
        """Wait for a line on stdout, and return it with any others that have come."""
        deadline = monotonic() + timeout
        while b"\n" not in self._unread:
            if len(self._unread) > MAX_LINE:
                raise StrategyError(f"printed {_text(self._unread[:60])!r}, a line with no end")
            if self._stdout not in self._selector.get_map():
                raise StrategyError(self._last_words())
            if (left := deadline - monotonic()) <= 0:
                raise ProcessTimeout(f"gave no answer within {timeout:g} s")
            self._receive(left)
        whole, _, self._unread = self._unread.rpartition(b"\n")
        return [line.strip() for line in _text(whole).strip().split("\n")]

    def take_stderr(self) -> str:
        """The end of what came on stderr since the last call."""
        text, self._stderr = _text(self._stderr), b""
        return text

    def _receive(self, timeout: float) -> None:
        for key, _ in self._selector.select(timeout):
            data = os.read(key.fd, 65536)
            if not data:
                self._selector.unregister(key.fd)
            elif key.fd == self._stdout:
                self._unread += data
            else:
                self._stderr = (self._stderr + data)[-MAX_LINE:]

    def _last_words(self) -> str:
        try:
            status = self._child.wait(1)
        except subprocess.TimeoutExpired:
            return "closed its output"
        self._receive(0)
        lines = self.take_stderr().strip().splitlines()
        # Runtimes follow the message with a stack trace or their version.
        said = [line for line in lines if "error" in line.lower() and " at " not in line] or lines
        how = f"exited with status {status}" if status >= 0 else f"was killed by signal {-status}"
        return f"{how}: {said[-1].strip()[:200]}" if said else how


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _end(
    child: subprocess.Popen[bytes], guard: subprocess.Popen[bytes], selector: selectors.BaseSelector
) -> None:
    selector.close()
    family = []  # found first, because some may have left the group
    if child.poll() is None:
        with suppress(psutil.Error):
            family = psutil.Process(child.pid).children(recursive=True)
    with child, guard:
        try:
            assert child.stdin
            child.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                child.wait(GRACE)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            for member in family:
                with suppress(psutil.Error):
                    member.kill()
            guard.kill()
