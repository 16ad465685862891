"""The files behind a player, so that an edit is noticed while it plays and when scoring resumes.

Which files a program loads cannot be known in general. We take those that it names, and then the
source files nearby whose names occur in them, and so on. That follows imports in any language.
"""

import inspect
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import joblib

from battleship.support.files import text_hash
from battleship.support.parts import name_of, source_hash

SOURCES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".sh", ".pl", ".lua", ".php", ".jl", ".jar")
MAX_TEXT = 2**20  # bytes of a file that are searched for names


def named_files(words: Iterable[str], folder: Path) -> list[Path]:
    """The files among some words, as in `bot.py` or `--weights=best.bin`."""
    paths = (folder / part for word in words for part in (word, word.rpartition("=")[2]))
    return list(dict.fromkeys(filter(os.path.isfile, paths)))


def module_files(names: Iterable[str], folder: Path) -> Iterator[Path]:
    """The files of these modules, found without importing them. An installed one counts whole."""
    for name in names:
        spec = PathFinder.find_spec(name.partition(".")[0], [str(folder), *sys.path])
        if spec and spec.submodule_search_locations:
            for place in map(Path, spec.submodule_search_locations):
                installed = place.is_relative_to(sys.prefix)
                yield from place.rglob("*.py") if installed else _mentioned(place, _words(name))
        elif spec and spec.origin:
            yield Path(spec.origin)


def _mentioned(folder: Path, words: set[str]) -> Iterator[Path]:
    with suppress(OSError):
        for entry in folder.iterdir():
            if entry.name.startswith(".") or not set(re.findall(r"\w+", entry.stem)) <= words:
                continue
            if entry.is_dir() and not entry.is_symlink():
                yield from _mentioned(entry, words)
            elif entry.suffix in SOURCES:
                yield entry


def _words(text: str) -> set[str]:
    # Our own package has a hash of its own in the journal.
    return {*re.findall(r"\w+", text), "__init__", "__main__", "index"} - {"battleship"}


def with_imports(files: Iterable[Path], folder: Path, command: str = "") -> list[Path]:
    """These files, those that a command mentions, and all that they mention in turn."""
    found = list(dict.fromkeys([*files, *(_mentioned(folder, _words(command)) if command else ())]))
    roots = {folder, *(file.parent for file in found)}
    for file in found:  # the list grows
        if not file.is_relative_to(sys.prefix):  # libraries would lead to all other libraries
            with suppress(OSError), file.open("rb") as stream:
                data = stream.read(MAX_TEXT)
                words = set() if b"\0" in data else _words(data.decode(errors="replace"))
                near = {*roots, file.parent, *[file.parent.parent] * (b".." in data)}
                found += sorted({new for at in near for new in _mentioned(at, words)} - {*found})
    return found


def object_hash(target: Any) -> str:
    """A hash of a class or function; for an instance, also of the arguments that it has stored."""
    names, arguments = ["func", "args", "keywords"] if isinstance(target, partial) else [], {}
    if not (inspect.isclass(target) or inspect.isroutine(target)):
        with suppress(TypeError):  # a compiled class may have no signature
            names += inspect.getfullargspec(type(target).__init__).args[1:]
    for name in names:
        with suppress(Exception):  # pickling can raise anything, as for an API's client
            arguments[name] = joblib.hash(getattr(target, name, getattr(target, f"_{name}", None)))
    return text_hash(name_of(target), source_hash(target), arguments)
