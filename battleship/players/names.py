"""The one place that turns a name, a path, a class or an instance into a player."""

import os
import shlex
import shutil
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from battleship.arena.spec import PlayerSpec, player_spec
from battleship.baselines import BUILT_IN, TAKE_A_PRIOR
from battleship.game.placers import anchored
from battleship.game.rules import CONTEST, Rules, RulesLike, as_rules
from battleship.game.strategy import Strategy
from battleship.players.program import SCRIPTS, make_program
from battleship.support.code import NO_CODE, Code, CodeLike
from battleship.support.errors import BattleshipError, unknown, warn
from battleship.support.files import user_path
from battleship.support.importing import is_source, reference, source_of

BASELINES = tuple(BUILT_IN)
FORMS = ("pretrained/<name>", "a checkpoint", "FILE.py:CLASS", "FILE.js:CLASS", "cmd:COMMAND")

SOURCES = (".py", *SCRIPTS, ".ts", ".rb", ".sh", ".pl", ".lua", ".php", ".jl", ".jar", ".awk")

PlayerLike = Any  # a name, a path, a run, a class, an instance, or anything that makes players


def _make_baseline(spec: PlayerSpec, rules: Rules, seed: int) -> Strategy:
    name, *prior = spec.words
    module, title, keywords = BUILT_IN[name]
    if prior:
        keywords = keywords | {"placer": prior[0]}
    return getattr(import_module(f"battleship.baselines.{module}"), title)(rules, seed, **keywords)


def _make_checkpoint(spec: PlayerSpec, rules: Rules, seed: int) -> Strategy:
    from battleship.agents.player import NetworkPlayer  # these load torch
    from battleship.agents.storage.checkpoint import load_checkpoint

    network, remarks = load_checkpoint(spec.words[0], spec.weights).rebuild(spec.code, rules)
    if spec.checking:
        warn(*remarks)
    return NetworkPlayer(network, rules, seed, spec.symmetry)


def _make_sb3(spec: PlayerSpec, rules: Rules, seed: int) -> Strategy:
    from battleship.agents.any_model import policy_in_zip  # loads torch

    path, *names = spec.words
    return policy_in_zip(path, spec.weights or _read_weights(path), *names)(rules, seed)


def _read_weights(path: str) -> bytes:
    from battleship.agents.storage.catalog import read_checkpoint

    return read_checkpoint(path)


def _files_among(words: Iterable[str]) -> tuple[Path, ...]:
    """The files that these words name, as `bot.py` and `obs.py:view` do."""
    return tuple(Path(name).absolute() for name in map(source_of, words) if os.path.isfile(name))  # noqa: PTH113


def find_checkpoint_player(
    name: str | os.PathLike[str], symmetry: bool | None = None, code: Code = NO_CODE
) -> PlayerSpec:
    """Describe a checkpoint file, a run folder or `pretrained/<name>`."""
    code = Code.for_checkpoint(name, code)
    if not (text := os.fspath(name)):
        raise BattleshipError("ckpt= is empty. Give a checkpoint or a run folder.")
    path = user_path(text)
    return PlayerSpec(
        "checkpoint",
        ((path.absolute() if os.path.lexists(path) else path).as_posix(),),
        _make_checkpoint,
        code=code,
        symmetry=symmetry,
        files=_files_among(code.sources),
        users_code=bool(code.sources or code.objects),
        in_process=bool(code.objects),
        read_weights=_read_weights,
    )


def find_player(
    player: PlayerLike,
    symmetry: bool | None = None,
    timeout: float | None = None,
    code: Code = NO_CODE,
) -> PlayerSpec:
    """Describe anything that `make_player` takes. Nothing is loaded or run yet."""
    if not isinstance(player, str | os.PathLike):
        return player_spec(player)
    if hasattr(player, "code"):  # a run
        return find_checkpoint_player(player, symmetry, code)
    name = os.fspath(player)
    if name in BUILT_IN:
        return PlayerSpec("baseline", (name,), _make_baseline)
    path = user_path(name)
    base, at, placer = name.partition("@")
    if at and base in BUILT_IN and not os.path.lexists(path):
        if base not in TAKE_A_PRIOR:
            raise BattleshipError(f"{base} takes no prior. These do: {', '.join(TAKE_A_PRIOR)}.")
        placer = anchored(placer)
        files, own = _files_among([placer]), bool(reference(placer))
        return PlayerSpec("baseline", (base, placer), _make_baseline, files=files, users_code=own)
    if name.startswith("sb3:"):
        words = _model_and_observation(name.removeprefix("sb3:"))
        files, own = _files_among(words[1:]), any(map(reference, words[1:]))
        return PlayerSpec(
            "sb3", words, _make_sb3, files=files, users_code=own, read_weights=_read_weights
        )
    hosted: dict[str, Any] = {"timeout": timeout, "folder": Path.cwd(), "users_code": True}
    if name.startswith("cmd:"):
        words = _command(name)
        # Of the other files that it names, some may be for it to write.
        scripts = [word for word in words[1:] if word.endswith(SOURCES)]
        files = _files_among([words[0], *scripts])
        return PlayerSpec("program", words, make_program, files=files, **hosted)
    source, title = reference(name, (".py", ".ts", *SCRIPTS)) or ("", "")
    if source.endswith(SCRIPTS) and not os.path.lexists(user_path(source)):
        raise BattleshipError(f"There is no file {source}. A program is 'cmd:node {source}'.")
    if source.endswith((".py", *SCRIPTS)):
        file = _file(source, "strategy")
        return PlayerSpec("class", (file, title), make_program, files=(Path(file),), **hosted)
    if source.endswith(".ts"):
        raise BattleshipError(f"Compile {source} to JavaScript first, and name that file.")
    if is_source(source):
        return PlayerSpec("class", (source, title), make_program, **hosted)
    if path.suffix in (".rb", ".sh", ".jar", ".exe"):
        raise BattleshipError(f"Give {name} as a command, such as 'cmd:ruby bot.rb'.")
    if name and (len(path.parts) > 1 or path.suffix == ".safetensors" or os.path.lexists(path)):
        return find_checkpoint_player(name, symmetry, code)
    raise unknown("player", name, [*BASELINES, *FORMS, "sb3:MODEL.zip@OBS"])


def _file(name: str, what: str) -> str:
    file = user_path(name)
    if not os.path.isfile(file):  # noqa: PTH113 - Path.is_file raises on a long name
        raise BattleshipError(f"There is no {what} file {file}.")
    return str(file.absolute())


def _model_and_observation(text: str) -> tuple[str, ...]:
    """The paths and the name in `MODEL.zip@OBS` or `MODEL.zip@OBS@STATS.pkl`."""
    model, at, rest = text.rpartition(".zip@")
    if not (at and rest):
        raise BattleshipError(
            f"A zip doesn't say what its model was shown. Write sb3:{text}@OBS, such as @deduced."
        )
    obs, _, statistics = rest.partition("@") if rest.endswith(".pkl") else (rest, "", "")
    words = _file(f"{model}.zip", "model"), anchored(obs) if reference(obs) else obs
    return (*words, _file(statistics, "statistics")) if statistics else words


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
    """Make a baseline, `pretrained/<name>`, a checkpoint, `sb3:MODEL.zip@OBS` or a class's player.

    `posterior@people` is a baseline with a placer as its prior.
    `FILE.py:CLASS`, `FILE.js:CLASS` and `cmd:COMMAND` run in a process of their own, which the
    player's `close()` ends. `code` holds the files or objects of a checkpoint's own parts.
    """
    return find_player(name, code=Code.of(code)).check(as_rules(rules), seed)


player_spec.register(str, find_player)
player_spec.register(os.PathLike, find_player)
