"""The `battleship` command. Each subcommand is a module with a `HELP` text and a `run`."""

import importlib
import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from battleship.support.errors import BattleshipError, unknown

__all__ = ["main"]

COMMANDS = {
    "train": "train an agent",
    "evaluate": "score checkpoints and players on map files",
    "play": "play, watch and replay games in the browser or the terminal",
    "duel": "let players race each other",
    "maps": "generate a map file",
    "report": "summarise a sweep",
}


def _dispatch(arguments: list[str]) -> int:
    if not arguments or arguments[0] in ("-h", "--help", "help"):
        print("usage: battleship COMMAND [key=value ...]\n")
        print("\n".join(f"  {name:<10}{purpose}" for name, purpose in COMMANDS.items()))
        print("\nbattleship COMMAND --help lists a command's keys, with examples.")
        return 0
    name, *overrides = arguments
    if name == "--version":
        print(version("battleship-rl"))
        return 0
    if name not in COMMANDS:
        raise unknown("command", name, COMMANDS)
    command = importlib.import_module(f"battleship.cli.{name}")
    if {"-h", "--help"} & set(overrides):
        print(command.HELP.strip())
        return 0
    return command.run(overrides) or 0


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake gets no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a path's letters must not end a run
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except BattleshipError as error:
        print(f"error: {error}", file=sys.stderr)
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
