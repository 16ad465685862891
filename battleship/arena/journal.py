"""Finished games, kept on disk until the results are, so that interrupted scoring can go on.

Each line of the file holds one item: a key, a checksum and JSON. The key is a hash of all that the
item depends on, so a line for anything else is never found.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from battleship.support.errors import warn
from battleship.support.files import file_hash, text_hash

JOURNAL_FILE = ".journal"


@dataclass(frozen=True)
class Section:
    """The numbered items under one key. Any process on this machine may add to them."""

    file: Path | None = None
    key: str = ""
    kept: list[Any] = field(default_factory=list)  # by an earlier run, from number 0 on

    def add(self, number: int, item: Any) -> None:
        """Write an item. A failure costs the journal, and not the results."""
        if not self.file:
            return
        text = json.dumps([number, item], separators=(",", ":"))
        try:
            with self.file.open("ab", buffering=0) as stream:  # one write, so lines never mingle
                stream.write(f"\n{self.key} {text_hash(self.key, text)} {text}".encode())
        except OSError as error:
            warn(f"Cannot write {self.file}: {error.strerror}. An interruption will lose games.")


class Journal:
    """The journal in a folder. With no folder, it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self.file = folder.absolute() / JOURNAL_FILE if folder else None
        self._stored: dict[str, dict[int, Any]] = {}
        if not self.file:
            return
        self.file.parent.mkdir(parents=True, exist_ok=True)
        folders = os.walk(Path(__file__).parents[1], followlinks=True)  # some are links
        files = (Path(at, n) for at, _, names in folders for n in names if n.endswith(".py"))
        self._package = text_hash(sorted(map(file_hash, files)))
        with suppress(OSError), self.file.open(encoding="ascii", errors="replace") as lines:
            for line in lines:
                key, _, rest = line.rstrip().partition(" ")
                checksum, _, text = rest.partition(" ")
                if checksum == text_hash(key, text):  # a crash may have cut the line short
                    number, item = json.loads(text)
                    self._stored.setdefault(key, {})[number] = item

    def section(self, count: int, series: int | None, *depends_on: object) -> Section:
        """The place for `count` items. Of an unfinished series, nothing counts as kept."""
        if not self.file:
            return Section()
        key = text_hash(self._package, count, series, *depends_on)
        items = self._stored.get(key, {})
        whole = next((n - n % (series or 1) for n in range(count) if n not in items), count)
        return Section(self.file, key, [items[number] for number in range(whole)])
