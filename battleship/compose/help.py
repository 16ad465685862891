"""`--help` and the manual's reference of keys, from the comments in configs/."""

import re
import textwrap
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import NamedTuple

from battleship import configs

CONFIG_FOLDER = Path(configs.__file__).resolve().parent
WIDTH, INDENT = 100, 26

_KEY = re.compile(r"( *)(- )?(\w+):\s*(.*?)\s*(?:(?<=\s)#\s*(.*))?")
_INCLUDED = re.compile(r" *- ([a-z]\w*)")


class Key(NamedTuple):
    """A dotted key, its default as the file writes it, and what it does."""

    name: str
    default: str
    meaning: str


def _lines(config: str) -> list[str]:
    return (CONFIG_FOLDER / f"{config}.yaml").read_text("utf-8").splitlines()


def heading(config: str) -> list[str]:
    """The lines of the comment that a config begins with."""
    comment = takewhile(lambda line: line.startswith("#"), _lines(config))
    return [line[2:] for line in comment if not line.startswith("# @package")]


def options(group: str) -> list[str]:
    """The names of a group's files."""
    return sorted(file.stem for file in CONFIG_FOLDER.glob(f"{group}/*.yaml"))


def keys(config: str) -> Iterator[Key]:
    """A config's keys and those of the files that it includes, each with its comment."""
    above: list[str] = []
    parent = ""
    for line in dropwhile(lambda line: line.startswith("#"), _lines(config)):
        if line.startswith("when:"):
            return
        if line.lstrip().startswith("#"):
            above.append(line.lstrip().removeprefix("#").strip())
            continue
        if included := _INCLUDED.fullmatch(line):
            yield from keys(included[1])
        elif found := _KEY.fullmatch(line):
            indent, is_group, name, default, beside = found.groups()
            meaning = beside or " ".join(above)
            if not default:
                parent = name
            elif is_group:
                yield Key(
                    name, default, f"{meaning.rstrip('.')}. One of: {', '.join(options(name))}"
                )
            elif name != "defaults":
                yield Key(f"{parent}.{name}" if indent else name, default, meaning)
        above = []


def command_help(command: str) -> str:
    """What `battleship COMMAND --help` prints."""
    about, _, examples = "\n".join(heading(command)).partition("Examples:")
    lines = [f"usage: battleship {command} [key=value ...]", "", about.strip(), ""]
    for name, default, meaning in keys(command):
        start = f"  {name}={default}  ".ljust(INDENT)
        lines += textwrap.wrap(
            start + meaning, WIDTH, subsequent_indent=" " * INDENT, break_on_hyphens=False
        )
    return "\n".join([*lines, "", f"examples:{examples}"])
