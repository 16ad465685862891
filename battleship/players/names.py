"""The one place that turns a name, a path, a class or an instance into a player."""

import os
import shlex
import shutil
from pathlib import Path
from typing import Any

from battleship.baselines import BUILT_IN, TAKE_A_PRIOR
from battleship.game.placers import anchored
from battleship.game.rules import CONTEST, RulesLike, as_rules
from battleship.game.strategy import Strategy, as_maker
from battleship.players.hosted import SCRIPTS
from battleship.players.recipes import Recipe
from battleship.support.code import NO_CODE, Code, CodeLike
from battleship.support.errors import BattleshipError, unknown
from battleship.support.files import user_path
from battleship.support.parts import is_source, title_of

BASELINES = tuple(BUILT_IN)
FORMS = ("pretrained/<name>", "a checkpoint", "FILE.py:CLASS", "FILE.js:CLASS", "cmd:COMMAND")

PlayerLike = Any  # a name, a path, a run, a class or an instance


def find_checkpoint_player(
    name: str | os.PathLike[str], symmetry: bool | None = None, code: Code = NO_CODE
) -> Recipe:
    """The recipe for a checkpoint file, a run folder or `pretrained/<name>`."""
    code = Code.for_checkpoint(name, code)
    if not (text := os.fspath(name)):
        raise BattleshipError("ckpt= is empty. Give a checkpoint or a run folder.")
    path = user_path(text)
    target = path.absolute() if os.path.lexists(path) else path
    words, own = (target.as_posix(),), bool(code.objects)
    return Recipe(
        "checkpoint", words, code=code, symmetry=symmetry, uses_torch=True, in_process=own
    )


def find_player(
    player: PlayerLike,
    symmetry: bool | None = None,
    timeout: float | None = None,
    code: Code = NO_CODE,
) -> Recipe:
    """The recipe for anything that `make_player` takes."""
    if isinstance(player, Recipe):
        return player
    if not isinstance(player, str | os.PathLike):
        if not (hasattr(player, "next_move") or callable(player)):
            raise BattleshipError(f"{player!r:.60} is no player: it has no next_move method.")
        return Recipe("object", (title_of(player), str(id(player))), target=player, in_process=True)
    if hasattr(player, "code"):
        return find_checkpoint_player(player, symmetry, code)
    name = os.fspath(player)
    if name in BUILT_IN:
        return Recipe("baseline", (name,))
    base, at, placer = name.partition("@")
    if at and base in BUILT_IN and not os.path.lexists(user_path(name)):
        if base not in TAKE_A_PRIOR:
            raise BattleshipError(f"{base} takes no prior. These do: {', '.join(TAKE_A_PRIOR)}.")
        return Recipe("baseline", (base, anchored(placer)))
    if name.startswith("cmd:"):
        return Recipe("program", _command(name), Path.cwd(), timeout=timeout)
    if name.startswith("sb3:"):
        return Recipe("sb3", _model_and_observation(name.removeprefix("sb3:")), uses_torch=True)
    source, _, title = name.rpartition(":")
    if not source or name.endswith((".py", *SCRIPTS)):
        source, title = name, ""
    path = user_path(name)
    if source.endswith(SCRIPTS) and not os.path.lexists(user_path(source)):
        raise BattleshipError(f"There is no file {source}. A program is 'cmd:node {source}'.")
    if source.endswith((".py", *SCRIPTS)):
        return Recipe("class", (_file(source, "strategy"), title), Path.cwd(), timeout=timeout)
    if source.endswith(".ts"):
        raise BattleshipError(f"Compile {source} to JavaScript first, and name that file.")
    if is_source(source) and title.isidentifier() and not os.path.lexists(path):
        return Recipe("class", (source, title), Path.cwd(), timeout=timeout)
    if path.suffix in (".rb", ".sh", ".jar", ".exe"):
        raise BattleshipError(f"Give {name} as a command, such as 'cmd:ruby bot.rb'.")
    if name and (len(path.parts) > 1 or path.suffix == ".safetensors" or os.path.lexists(path)):
        return find_checkpoint_player(name, symmetry, code)
    raise unknown("player", name, [*BASELINES, *FORMS, "sb3:MODEL.zip"])


def _file(name: str, what: str) -> str:
    file = user_path(name)
    if not os.path.isfile(file):  # noqa: PTH113 - Path.is_file raises on a long name
        raise BattleshipError(f"There is no {what} file {file}.")
    return str(file.absolute())


def _model_and_observation(text: str) -> tuple[str, ...]:
    model, at, obs = text.rpartition(".zip@")
    if not at or os.path.lexists(user_path(text)):
        return (_file(text, "model"),)
    return _file(f"{model}.zip", "model"), anchored(obs) if ":" in obs else obs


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


def make_player(
    name: PlayerLike, seed: int = 0, rules: RulesLike = CONTEST, code: CodeLike = None
) -> Strategy:
    """Make a baseline, `pretrained/<name>`, a checkpoint, `sb3:MODEL.zip` or a class's instance.

    `posterior@people` is a baseline with a placer as its prior.
    `FILE.py:CLASS`, `FILE.js:CLASS` and `cmd:COMMAND` run in a process of their own, which the
    player's `close()` ends. `code` holds the files or objects of a checkpoint's own parts.
    """
    return find_player(name, code=Code.of(code)).check(as_rules(rules), seed)


as_maker.register(str, find_player)
as_maker.register(os.PathLike, find_player)
