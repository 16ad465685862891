"""Parts: classes and functions that are named, given options and blamed in one way.

A user's part is named `FILE.py:NAME` or `package.module:NAME`, and a built-in one by a bare word.
"""

import copy
import hashlib
import importlib.util
import inspect
import os
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, get_origin

import numpy as np
from numpy.typing import NDArray

from battleship.support.errors import BattleshipError, UnknownKey, unknown
from battleship.support.files import user_path
from battleship.support.importing import FORMS, NOT_THE_USERS, import_source, is_source, reference
from battleship.support.schema import parse


def place(error: BaseException) -> str:
    """The deepest line of the user's own code in a traceback, as ` (file, line N)`."""
    stack = traceback.extract_tb(error.__traceback__)
    frames = [f for f in stack if not f.filename.startswith(NOT_THE_USERS)]
    if isinstance(error, SyntaxError) or not frames:  # a SyntaxError's text has the place
        return ""
    return f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"


def summary(error: BaseException) -> str:
    """An exception in one line."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"


def load_source(source: str) -> ModuleType:
    """`import_source`, with every failure in words."""
    if not is_source(source):
        raise BattleshipError(f"'{source}' is neither a .py file nor a module's name.")
    if source.endswith(".py") and not os.path.isfile(user_path(source)):  # noqa: PTH113
        raise BattleshipError(f"There is no file {source}.")
    try:
        return import_source(source)
    except (Exception, SystemExit) as error:
        raise BattleshipError(f"Cannot load {source}: {summary(error)}{place(error)}") from error


def defined_in(module: ModuleType) -> list[str]:
    """The public classes and functions that a module defines itself."""
    return [
        key
        for key, value in vars(module).items()
        if callable(value) and getattr(value, "__module__", None) == module.__name__
        if not key.startswith("_")
    ]


def title_of(target: object) -> str:
    """A class's or function's own name, or that of an instance's class."""
    title = getattr(target, "__name__", type(target).__name__)
    if inspect.isfunction(target) and title == "<lambda>":  # only its parameters tell it apart
        return f"<lambda {' '.join(inspect.signature(target).parameters)}>"
    return title


def _file_of(target: object) -> Path | None:
    module = sys.modules.get(getattr(target, "__module__", ""))
    file = getattr(module, "__file__", None)
    return Path(file) if file and Path(file).is_file() else None


def name_of(target: object) -> str:
    """The name under which a command could find this object, if it has a file at all."""
    module, file = getattr(target, "__module__", None) or "__main__", _file_of(target)
    if file and "." not in module and not str(file).startswith(NOT_THE_USERS):
        module = (file.relative_to(Path.cwd()) if Path.cwd() in file.parents else file).as_posix()
    return f"{module}:{title_of(target)}"


def source_hash(target: object) -> str:
    """The sha256 of the file that defines it; in a notebook, of its own functions' text."""
    if file := _file_of(target):
        return hashlib.sha256(importlib.util.decode_source(file.read_bytes()).encode()).hexdigest()
    digest = hashlib.sha256()
    owner = target if isinstance(target, type) else type(target)
    for member in (target, *vars(owner).values()):
        if inspect.isfunction(member):
            with suppress(OSError):
                digest.update(inspect.getsource(member).encode())
    return digest.hexdigest()


def wanted(function: Callable[..., Any], /, **offered: Any) -> dict[str, Any]:
    """Those of the `offered` keywords that `function` has a parameter for."""
    names = inspect.signature(function).parameters
    return {key: value for key, value in offered.items() if key in names}


@dataclass(frozen=True)
class Part:
    """A class or function, with the options that it is to be called with."""

    kind: str  # the key that names it, such as "network"
    name: str
    target: Callable[..., Any]
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, kind: str, name: str, options: Mapping[str, Any] | None = None) -> "Part":
        """Run the code that a user has named as `FILE.py:NAME` or `module:NAME`."""
        source, title = reference(name) or (name, "")
        try:
            module = load_source(source)
        except BattleshipError as error:
            raise BattleshipError(f"{kind}={name}: {error}") from error.__cause__
        if not callable(target := getattr(module, title, None)):
            choices = ", ".join(f"{source}:{key}" for key in defined_in(module)) or "nothing"
            lack = f"has no class or function {title}" if title else "needs a name after a colon"
            raise BattleshipError(f"{kind}={name}: {source} {lack}. It defines {choices}.")
        return cls(kind, name, target, options or {})

    @property
    def is_own(self) -> bool:
        """Whether a user brought it."""
        return bool(reference(self.name))

    def fault(self, what: str) -> BattleshipError:
        """The error for a part that did `what`, with the line where it is defined."""
        return BattleshipError(f"{self.kind}={self.name}{self._definition()} {what}")

    def _definition(self) -> str:
        target = self.target
        owner = target if isinstance(target, type) else type(target)
        members = [target, *(vars(owner).get(key) for key in ("forward", "__call__"))]
        for member in (*members, *vars(owner).values()):
            if inspect.isfunction(member) and self.is_own:
                code = member.__code__
                return f" ({Path(code.co_filename).name}, line {code.co_firstlineno})"
        return ""

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Word whatever is raised inside as this part's fault."""
        try:
            yield
        except (BattleshipError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            where = place(error) or self._definition()
            message = f"{self.kind}={self.name} raised {summary(error)}{where}"
            raise BattleshipError(message) from error

    def numbers(self, returned: Any, dtype: type[np.floating[Any]]) -> NDArray[Any]:
        """A copy of what the part returned, which must be finite numbers."""
        try:
            if returned is None:
                raise TypeError
            array = np.array(returned, dtype=dtype, order="C")
        except (TypeError, ValueError):
            raise self.fault(f"returned {type(returned).__name__}, not an array.") from None
        if not np.isfinite(array).all():
            raise self.fault("returned NaN or infinity.")
        return array

    def option_names(self, positional: int) -> list[str]:
        """The parameters that are left once the kit has filled the first `positional` ones."""
        parameters = inspect.signature(self.target).parameters.values()
        names = [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        return names[positional:]

    def keywords(self, positional: int, **offered: Any) -> dict[str, Any]:
        """The options, checked against the signature, and the `offered` values that it names.

        The kit itself fills the first `positional` parameters.
        """
        parameters = list(inspect.signature(self.target).parameters.values())
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        filled = [p for p in named if p.kind is not p.KEYWORD_ONLY][:positional]
        if len(filled) < positional and all(p.kind is not p.VAR_POSITIONAL for p in parameters):
            raise self.fault("takes no argument, but is called with one. See docs/extending.md.")
        free = {p.name: p for p in named if p not in filled and p.name not in offered}
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
        for key in self.options:
            if key not in free and not takes_any:
                choices = [f"{self.kind}.{name}" for name in free]
                hint = unknown("key", f"{self.kind}.{key}", choices) if free else "It takes none."
                raise UnknownKey(self.fault(f"has no option {key}. {hint}"), f"{self.kind}.{key}")
        for key, parameter in free.items():
            if parameter.default is parameter.empty and key not in self.options:
                raise self.fault(f"needs an option. Add {self.kind}.{key}=VALUE.")
        given = {p.name: offered[p.name] for p in named if p.name in offered and p not in filled}
        return given | {
            key: self._typed(key, value, free.get(key)) for key, value in self.options.items()
        }

    def _typed(self, key: str, value: Any, parameter: inspect.Parameter | None) -> Any:
        """An option as its annotation wants it, if that is a number's type or has limits."""
        annotation = parameter.annotation if parameter else None
        if annotation in (int, float) or get_origin(annotation) is Annotated:
            return parse(annotation, value, f"{self.kind}.{key}")  # type: ignore[arg-type]
        return copy.deepcopy(value)

    def make(self, *arguments: Any, **offered: Any) -> Any:
        """Call the class with `arguments`, its options and what it wants of `offered`."""
        keywords = self.keywords(len(arguments), **offered)
        with self.blamed():
            return self.target(*arguments, **keywords)

    def function(self, **offered: Any) -> Callable[[Any], Any]:
        """The part as a function of one value. A class is made first, with the options."""
        if isinstance(self.target, type):
            instance = self.make(**offered)
            if not callable(instance):
                raise self.fault("needs a __call__ method.")
            return Part(self.kind, self.name, instance).function(**offered)
        keywords = self.keywords(1, **offered)
        return partial(self.target, **keywords) if keywords else self.target


def as_part(kind: str, choice: Any, built_in: Mapping[str, Any]) -> Part:
    """The part for a name or an object, or for a mapping of its `name` and its options."""
    if isinstance(choice, Part):
        return choice
    options = dict(choice) if isinstance(choice, Mapping) else {"name": choice}
    name = options.pop("name", None)
    if callable(name):
        return Part(kind, name_of(name), name, options)
    if isinstance(name, str) and reference(name):
        return Part.load(kind, name, options)
    if not isinstance(name, str) or name not in built_in:
        raise unknown(kind, name, [*built_in, *FORMS])
    target = built_in[name]  # a class, or its `module:NAME` if importing it is slow
    return Part(
        kind, name, pkgutil.resolve_name(target) if type(target) is str else target, options
    )
