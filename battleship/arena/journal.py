"""Finished games, kept on disk so that interrupted scoring can go on, or as a cache.

Each line of the file holds one item: a key, a checksum and JSON. The key is a hash of all that the
item depends on, so a line for anything else is never found.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from battleship.arena.spec import PlayerSpec
from battleship.support.errors import BattleshipError, warn
from battleship.support.files import file_hash, text_hash

JOURNAL_FILE, SECRETS_FILE = ".journal", ".journal-secrets"
FORGET = -1  # an item of this number cancels the earlier ones of its key

# What becomes of the stored items of a user's player. A cache stores none.
Mode = Literal["refuse", "resume", "restart", "cache"]


def _append(file: Path, text: str) -> None:
    """A failure costs the journal, and not the results."""
    try:
        with file.open("ab", buffering=0) as stream:  # one write, so lines never mingle
            stream.write(text.encode())
    except OSError as error:
        warn(f"Cannot write {file}: {error.strerror}. A second run will play these games again.")


@dataclass(frozen=True)
class Section:
    """The numbered items under one key. Any process on this machine may add to its file."""

    key: str = ""  # with none, nothing is kept
    file: Path | None = None  # with none, new lines wait in `unwritten`
    kept: list[Any] = field(default_factory=list)  # by an earlier run, from number 0 on
    unwritten: dict[int, str] = field(default_factory=dict)

    def add(self, number: int, item: Any) -> None:
        if not self.key:
            return
        text = json.dumps([number, item], separators=(",", ":"))
        line = f"\n{self.key} {text_hash(self.key, text)} {text}"
        if self.file:
            _append(self.file, line)
        else:
            self.unwritten[number] = line


class Journal:
    """The journal in a folder. With no folder, it keeps nothing."""

    def __init__(self, folder: Path | None = None, mode: Mode = "refuse") -> None:
        self.folder, self.mode = folder.absolute() if folder else None, mode
        self._stored: dict[str, dict[int, Any]] = {}
        self._secrets: Path | None = None  # the file for them, unless they stay in memory
        self._sections: list[Section] = []
        if self.folder:
            self._secrets = self.folder / JOURNAL_FILE
            self._read(self.folder / JOURNAL_FILE)
            if mode == "cache":
                with suppress(OSError):
                    self.folder.mkdir(parents=True, exist_ok=True)

    def _read(self, file: Path) -> str:
        try:
            content = file.read_text("ascii", errors="replace")
        except OSError:
            return ""
        for line in content.splitlines():
            key, _, rest = line.partition(" ")
            checksum, _, text = rest.partition(" ")
            if checksum == text_hash(key, text):  # a crash may have cut the line short
                number, item = json.loads(text)
                if number == FORGET:
                    self._stored.pop(key, None)
                else:
                    self._stored.setdefault(key, {})[number] = item
        return content

    @cached_property
    def _package_hash(self) -> str:
        folders = os.walk(Path(__file__).parents[1], followlinks=True)  # some are links
        files = (Path(at, n) for at, _, names in folders for n in names if n.endswith(".py"))
        return text_hash(sorted(map(file_hash, files)))

    @contextmanager
    def keeping_secrets(self, on_disk: bool) -> Iterator[None]:
        """Give secrets a file of their own. Unless `on_disk`, it exists only outside this block."""
        if not self.folder:
            yield
            return
        file = self.folder / SECRETS_FILE
        self._secrets, earlier = file if on_disk else None, self._read(file)
        if earlier and not on_disk:
            file.unlink()
            self._sections.append(Section(unwritten={0: earlier}))
        try:
            yield
        finally:
            if text := "".join(line for s in self._sections for line in s.unwritten.values()):
                _append(file, text)

    def section(
        self,
        count: int,
        series: int | None,
        *depends_on: object,
        secret: bool = False,
        user: str | None = None,
    ) -> Section:
        """The place for `count` items. Of an unfinished series, nothing counts as kept.

        `user` names the user's player that they come from. No hash can show that it is unchanged.
        """
        if not self.folder or (user and self.mode == "cache"):
            return Section()
        key = text_hash(self._package_hash, count, series, *depends_on)
        items = self._stored.get(key, {})
        whole = next((n - n % (series or 1) for n in range(count) if n not in items), count)
        kept = [items[number] for number in range(whole)]
        if user and kept and self.mode == "refuse":
            raise BattleshipError(
                f"{self.folder} holds an interrupted run of {user}. If nothing behind it has "
                "changed, add resume=true to go on. To start again, add overwrite=true."
            )
        section = Section(key, self._secrets if secret else self.folder / JOURNAL_FILE, kept)
        if user and items and self.mode != "resume":
            section.add(FORGET, None)
            kept.clear()
        self._sections.append(section)
        return section

    def remove(self) -> None:
        """Delete it, once the results are saved."""
        self._sections.clear()
        if self.folder:
            for name in (JOURNAL_FILE, SECRETS_FILE):
                with suppress(OSError):
                    (self.folder / name).unlink()


def needs_vouching(spec: PlayerSpec) -> bool:
    """Whether only the user can tell that this player is still the same."""
    return not spec.fingerprint or (spec.users_code and spec.kind != "checkpoint")
