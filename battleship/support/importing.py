"""References to a user's code, and loading what they name.

A file is run so that `import helper` in it finds the helper.py beside it. Python keeps one module
of each name, but two folders may each have a helper.py. So each folder is a package of its own, and
its files get an `__import__` that looks there.
"""

import builtins
import hashlib
import importlib.util
import os
import re
import sys
import sysconfig
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from battleship.support.files import user_path

_KIT = Path(__file__).resolve().parents[2]
NOT_THE_USERS = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *(f"{_KIT / name}{os.sep}" for name in ("battleship", "agents", "baselines", "envs")),
    "<frozen",
)

FORMS = ("FILE.py:NAME", "module:NAME")
_MODULE = re.compile(r"[^\W\d]\w*(\.\w+)*")
_NAME = re.compile(r"[^\W\d]\w*|<lambda.*>")


class Reference(NamedTuple):
    """`FILE.py:NAME` or `package.module:NAME`, taken apart. A file alone has an empty name."""

    source: str
    name: str

    @property
    def is_file(self) -> bool:
        """Whether its source is a Python file."""
        return self.source.endswith(".py")


def reference(text: object, suffixes: tuple[str, ...] = (".py",)) -> Reference | None:
    """The code that this text names, or None if it is a plain name or another file's path."""
    if not isinstance(text, str):
        return None
    if text.endswith(suffixes):
        return Reference(text, "")
    source, _, name = text.rpartition(":")
    if source.endswith(suffixes):
        return Reference(source, name)
    in_a_module = source and "/" not in source and _NAME.fullmatch(name)
    return Reference(source, name) if in_a_module and not os.path.lexists(user_path(text)) else None


def source_of(text: str) -> str:
    """The file or module in a reference. Any other text stays as it is."""
    return found.source if (found := reference(text)) else text


def title_in(text: object) -> str:
    """The name in a reference, which holds wherever its file moves. Any other text stays."""
    return found.name if (found := reference(text)) else str(text)


def is_source(text: str) -> bool:
    """Whether this could be a Python file or a module."""
    return text.endswith(".py") or bool(_MODULE.fullmatch(text))


_builtins: dict[str, dict[str, Any]] = {}  # for the files of each folder, by its package's name


def _module_name(content: bytes) -> str:
    return f"own_{hashlib.sha256(content).hexdigest()[:16]}"


def _is_neighbour(package: ModuleType, name: str) -> bool:
    """An installed module wins over a file of its name. What the user has imported is shared."""
    if f"{package.__name__}.{name}" in sys.modules:
        return True
    if name in sys.stdlib_module_names or not (
        near := PathFinder.find_spec(name, package.__path__)
    ):
        return False
    loaded = sys.modules.get(name)
    usual = loaded.__spec__ if loaded else importlib.util.find_spec(name)
    if not (usual and usual.origin):
        return True
    if not near.origin or usual.origin.startswith(NOT_THE_USERS):
        return False
    return not (loaded and os.path.realpath(usual.origin) == near.origin)


def _import(
    package: ModuleType,
    name: str,
    globals: Any = None,
    locals: Any = None,
    fromlist: Sequence[str] = (),
    level: int = 0,
) -> ModuleType:
    top = name.partition(".")[0]
    if level or not _is_neighbour(package, top):
        return builtins.__import__(name, globals, locals, fromlist, level)
    module = builtins.__import__(f"{package.__name__}.{name}", fromlist=fromlist)
    return module if fromlist else sys.modules[f"{package.__name__}.{top}"]


class _NeighbourLoader(SourceFileLoader):
    """Finds and loads the files of those packages, with their folder's `__import__`."""

    @classmethod
    def find_spec(cls, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.partition(".")[0] in _builtins else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = cls(name, spec.loader.path)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _builtins[self.name.partition(".")[0]]
        super().exec_module(module)


def _builtins_for(folder: Path) -> dict[str, Any]:
    if (name := _module_name(os.fsencode(folder))) not in _builtins:
        if not _builtins:
            sys.meta_path.insert(0, _NeighbourLoader)
        package = sys.modules[name] = ModuleType(name)
        package.__path__ = [str(folder)]
        _builtins[name] = vars(builtins) | {"__import__": partial(_import, package)}
    return _builtins[name]


def import_source(source: str) -> ModuleType:
    """Run a Python file, once for each version of it, or import a module."""
    file = user_path(source).resolve() if source.endswith(".py") else None
    # The `battleship` command would not look there, and pickle or importlib may need to.
    if (folder := str(file.parent if file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    if file is None:
        return importlib.import_module(source)
    text = file.read_bytes()
    if (name := _module_name(os.fsencode(file) + text)) not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(__file__=str(file), __builtins__=_builtins_for(file.parent))
        try:
            exec(compile(text, file, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
