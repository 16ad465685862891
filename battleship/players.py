"""The one place that turns a name or a path into a player. It imports only what is asked for."""

import os
import re
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path

from battleship.game.errors import BattleshipError, unknown
from battleship.game.files import user_path
from battleship.game.rules import CONTEST, Rules
from battleship.game.strategy import Strategy

__all__ = ["BASELINES", "make_player"]

# name: (module in battleship.baselines, class, keywords)
_BUILT_IN: dict[str, tuple[str, str, dict[str, bool]]] = {
    "scan": ("scan", "Scan", {}),
    "random": ("random_fire", "RandomFire", {}),
    "hunt_target": ("hunt_target", "HuntTarget", {}),
    "parity": ("parity", "Parity", {}),
    "natural": ("natural", "Natural", {}),
    "density": ("density", "Density", {}),
    "posterior": ("posterior", "Posterior", {}),
    "champion-fast": ("champion", "Champion", {"search": False}),
    "champion": ("champion", "Champion", {}),
}
BASELINES = tuple(_BUILT_IN)

LOAD_TIMEOUT = 30.0  # seconds for a strategy file's imports
_CLASS = re.compile(r"(.+\.py)(?::(\w*))?", re.DOTALL)


@dataclass(frozen=True)
class Recipe:
    """How to make a player, in any process and from any working folder."""

    kind: str  # "baseline", "checkpoint", "class" or "program"
    words: tuple[str, ...]  # the name; the path; the file and class; or the command
    folder: Path = Path()
    symmetry: bool | None = None
    timeout: float | None = None
    weights: bytes | None = field(default=None, compare=False, repr=False)  # see `snapshot`

    def __call__(self, rules: Rules, seed: int) -> Strategy:
        if self.kind == "baseline":
            module, name, keywords = _BUILT_IN[self.words[0]]
            player_class = getattr(import_module(f"battleship.baselines.{module}"), name)
            return player_class(rules, seed, **keywords)
        if self.kind == "checkpoint":
            from battleship.agents.player import load_player

            if self.weights is None:
                return load_player(self.words[0], rules, seed, self.symmetry)
            with tempfile.TemporaryDirectory() as folder:
                copy = Path(folder, Path(self.words[0]).name)
                copy.write_bytes(self.weights)
                return load_player(copy, rules, seed, self.symmetry)

        from battleship.arena.program import TIMEOUT, Program

        timeout = self.timeout or TIMEOUT
        if self.kind == "program":
            return Program(self.words, rules, seed, timeout, self.folder)
        # -P keeps a user's own `random.py` in the working folder from breaking the host.
        host = [sys.executable, "-P", "-c", _HOST, str(Path(__file__).parents[1]), *self.words]
        patience = max(timeout, LOAD_TIMEOUT)
        return Program([*host, rules.placement], rules, seed, timeout, self.folder, patience)

    def check(self, rules: Rules, seed: int = 0) -> Strategy:
        """Make the player and start its process, so that a wrong file or class fails now."""
        from battleship.arena.program import Program, StrategyError

        player = self(rules, seed)
        if isinstance(player, Program):
            try:
                player.start()
            except StrategyError as error:
                raise BattleshipError(f"{self.words[0]} {str(error).rstrip('.')}.") from None
        return player

    def snapshot(self) -> "Recipe":
        """Carry a checkpoint's bytes: training may replace the file, and a Ray node may lack it."""
        if self.kind != "checkpoint":
            return self
        from battleship.agents.catalog import find_checkpoint

        return replace(self, weights=find_checkpoint(self.words[0]).read_bytes())


# The package's parent goes last on the path, for a checkout that is not installed.
_HOST = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from battleship.arena.host import serve; serve(*sys.argv[2:])"
)


def _checkpoint(name: str, symmetry: bool | None = None) -> Recipe:
    """The recipe for a checkpoint file, a run folder or `pretrained/<name>`."""
    if not name:
        raise BattleshipError("ckpt= is empty. Give a checkpoint or a run folder.")
    path = user_path(name)
    target = path.absolute() if os.path.lexists(path) else path
    return Recipe("checkpoint", (target.as_posix(),), symmetry=symmetry)


def find_player(name: str, symmetry: bool | None = None, timeout: float | None = None) -> Recipe:
    """The recipe for anything that `make_player` takes."""
    if name in _BUILT_IN:
        return Recipe("baseline", (name,))
    if name.startswith("cmd:"):
        return Recipe("program", _command(name), Path.cwd(), timeout=timeout)
    if match := _CLASS.fullmatch(name):
        file = user_path(match[1])
        if not os.path.isfile(file):  # noqa: PTH113 - Path.is_file raises on a long name
            raise BattleshipError(f"There is no strategy file {file}.")
        return Recipe("class", (str(file.absolute()), match[2] or ""), Path.cwd(), timeout=timeout)
    path = user_path(name)
    if path.suffix in (".js", ".mjs", ".rb", ".sh", ".jar", ".exe"):
        raise BattleshipError(f"Give {name} as a command, such as 'cmd:node bot.js'.")
    if name and (len(path.parts) > 1 or path.suffix == ".safetensors" or os.path.lexists(path)):
        return _checkpoint(name, symmetry)
    choices = [*BASELINES, "pretrained/<name>", "a checkpoint", "FILE.py:CLASS", "cmd:COMMAND"]
    raise unknown("player", name, choices)


def _command(name: str) -> tuple[str, ...]:
    try:
        words = shlex.split(name.removeprefix("cmd:"))
    except ValueError as error:
        raise BattleshipError(f"Cannot read the command in '{name}': {error}.") from None
    if not words:
        raise BattleshipError("Put a command after 'cmd:', such as 'cmd:node bot.js'.")
    if not shutil.which(words[0]):
        raise BattleshipError(f"Cannot run '{words[0]}': it is not on the PATH, or not executable.")
    return tuple(words)


def make_player(name: str | os.PathLike[str], seed: int = 0, rules: Rules = CONTEST) -> Strategy:
    """Make a baseline, `pretrained/<name>`, a checkpoint, `FILE.py:CLASS` or `cmd:COMMAND`.

    The last two run in a process of their own, which the player's `close()` ends.
    """
    return find_player(os.fspath(name)).check(rules, seed)


def line_up(
    players: Sequence[str],
    rules: Rules,
    checkpoints: Sequence[str] = (),
    symmetry: bool | None = None,
    timeout: float | None = None,
) -> dict[str, Recipe]:
    """Check that every player can be made, and give each a short name of its own."""
    typed = [*checkpoints, *players]
    recipes = [_checkpoint(name, symmetry) for name in checkpoints]
    recipes += [find_player(name, symmetry, timeout) for name in players]
    for recipe in dict.fromkeys(recipes):
        if close := getattr(recipe.check(rules), "close", None):
            close()
    paths = [
        user_path(name.removesuffix(".safetensors")).parts
        for name, recipe in zip(typed, recipes, strict=True)
        if recipe.kind == "checkpoint"
    ]
    endings = iter([_ending(path, paths) for path in paths])
    seen: Counter[str] = Counter()
    named = {}
    for name, recipe in zip(typed, recipes, strict=True):
        if recipe.kind == "checkpoint":
            name = next(endings)
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = recipe.snapshot()
    return named


def _ending(path: tuple[str, ...], paths: Sequence[tuple[str, ...]]) -> str:
    """The shortest ending of two parts or more that no other path shares."""
    size = 2
    while any(other != path and other[-size:] == path[-size:] for other in paths):
        size += 1
    ending = Path(*path[-size:]).as_posix()
    return f"./{ending}" if ending in _BUILT_IN else ending
