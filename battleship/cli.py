"""The `battleship` command. Each subcommand is a module of `commands` with a `run`."""

import importlib
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from battleship.compose.help import command_help, heading
from battleship.support.errors import BattleshipError, BattleshipWarning, unknown
from battleship.support.jit import announce_compiling
from battleship.support.version import VERSION

__all__ = ["main"]

COMMANDS = (
    "train",
    "evaluate",
    "play",
    "duel",
    "record",
    "maps",
    "fit",
    "exploit",
    "tune",
    "report",
)


def _dispatch(arguments: list[str]) -> int:
    if not arguments or arguments[0] in ("-h", "--help", "help"):
        print("usage: battleship COMMAND [key=value ...]\n")
        print("\n".join(f"  {name:<10}{heading(name)[0]}" for name in COMMANDS))
        print("\nbattleship COMMAND --help lists a command's keys, with examples.")
        return 0
    name, *overrides = arguments
    if name == "--version":
        print(VERSION)
        return 0
    if name not in COMMANDS:
        raise unknown("command", name, COMMANDS)
    if {"-h", "--help"} & set(overrides):
        print(command_help(name))
        return 0
    from battleship.compose.flags import Shown

    with suppress(Shown):
        return importlib.import_module(f"battleship.commands.{name}").run(overrides) or 0
    return 0


@contextmanager
def _warnings_in_one_line() -> Iterator[None]:
    stock = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if category is not BattleshipWarning:
            stock(message, category, *place)
        elif str(message) not in said:
            said.add(str(message))
            print(f"warning: {message}", file=sys.stderr)

    said: set[str] = set()
    with warnings.catch_warnings():
        warnings.simplefilter("always", BattleshipWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake gets no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a path's letters must not end a run
    try:
        with _warnings_in_one_line(), announce_compiling():
            return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except BattleshipError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("error: Out of memory. Use smaller settings.", file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        if error.filename is None:
            raise
        print(f"error: {error.filename}: {error.strerror}.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
