"""The code that a user has named. A stored file can pick from it, and never add to it."""

import os
import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from battleship.support.errors import BattleshipError
from battleship.support.files import user_path
from battleship.support.importing import is_source, reference, source_of, title_in
from battleship.support.parts import load_source, source_hash, title_of

CodeLike = Any  # a file, a module's name, a module, a class or a function; or a list of them


def code_argument(names: Iterable[str]) -> str:
    """The `code=` that supplies the parts with these names."""
    sources = dict.fromkeys(map(source_of, names))
    return f"code=[{','.join(repr(text) if ',' in text else text for text in sources)}]"


@dataclass(frozen=True)
class Code:
    """Files and modules by name, which any process can load, and objects, which stay here."""

    sources: tuple[str, ...] = ()
    objects: tuple[Any, ...] = ()

    @classmethod
    def of(cls, code: CodeLike) -> "Code":
        """What `code=` names. Nothing runs until a part is looked for."""
        if isinstance(code, Code):
            return code
        items = code if isinstance(code, list | tuple | set) else [] if code is None else [code]
        texts = [source_of(os.fspath(i)) for i in items if isinstance(i, str | os.PathLike)]
        for text in texts:
            if not is_source(text) or (text.endswith(".py") and not user_path(text).is_file()):
                raise BattleshipError(f"code={text}: there is no such Python file.")
        sources = [str(user_path(t).absolute()) if t.endswith(".py") else t for t in texts]
        objects = [item for item in items if not isinstance(item, str | os.PathLike)]
        return cls(tuple(dict.fromkeys(sources)), tuple(objects))

    @classmethod
    def for_checkpoint(cls, name: object, code: CodeLike) -> "Code":
        """`code`, and the parts that a run was given if `name` is such a run."""
        return cls.of(code) + getattr(name, "code", NO_CODE)

    def __add__(self, other: "Code") -> "Code":
        return Code(self.sources + other.sources, self.objects + other.objects)

    def _candidates(self, title: str) -> Iterator[tuple[str, Callable[..., Any]]]:
        for item in self.objects:
            found = getattr(item, title, None) if isinstance(item, ModuleType) else item
            if callable(found) and (found is not item or title_of(item) == title):
                yield "", found
        for source in self.sources:
            module = load_source(source)
            found = getattr(module, title, None)
            # What a file only imports, such as `system`, is not for a stored name to pick.
            home = getattr(found, "__module__", None) or ""
            if callable(found) and f"{home}.".startswith(f"{module.__name__}."):
                yield source, found

    def find(self, name: str, sha256: str | None = None) -> Callable[..., Any] | None:
        """The part that was stored as `name`, even if its file has moved or been renamed."""
        source, title = reference(name) or ("", name)

        def likeness(candidate: tuple[str, Callable[..., Any]]) -> tuple[bool, list[bool]]:
            # A/obs.py and B/obs.py may hold the same text, and differ in the files beside them.
            ends = zip(Path(candidate[0]).parts[::-1], Path(source).parts[::-1], strict=False)
            return source_hash(candidate[1]) == sha256, [here == there for here, there in ends]

        return max(self._candidates(title), key=likeness, default=("", None))[1]


NO_CODE = Code()


def missing_code(names: Iterable[str]) -> BattleshipError:
    """The error for stored parts that the user has not supplied, with the words to add."""
    needed = list(names)
    if any(name.startswith("__main__:") or name.endswith(">") for name in needed):
        titles = ", ".join(map(title_in, needed))
        cure = f"In Python, pass code=[{titles}]; for a command, save them in a file and name that"
    else:
        cure = f"If you trust that code, add {shlex.quote(code_argument(needed))}"
    return BattleshipError(f"It was trained with {' and '.join(needed)}. {cure}")
