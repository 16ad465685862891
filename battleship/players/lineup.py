"""The entrants of an evaluation or a duel: each checked, and under a name of its own."""

import os
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from battleship.arena.spec import PlayerSpec
from battleship.game.rules import Rules
from battleship.players.names import BASELINES, PlayerLike, find_checkpoint_player, find_player
from battleship.players.program import Program
from battleship.support.code import NO_CODE, Code
from battleship.support.errors import BattleshipError
from battleship.support.files import user_path


def line_up(
    players: Sequence[PlayerLike],
    rules: Rules,
    checkpoints: Sequence[str | os.PathLike[str]] = (),
    symmetry: bool | None = None,
    timeout: float | None = None,
    code: Code = NO_CODE,
    names: Sequence[str] = (),
    hidden: tuple[Path, ...] = (),
) -> dict[str, PlayerSpec]:
    """Check that every player can be made. `names` go to the first entrants, checkpoints first.

    Those that run in a process of their own cannot see the `hidden` paths, where bubblewrap works.
    """
    typed = [*checkpoints, *players]
    if len(names) > len(typed):
        raise BattleshipError(f"names= has {len(names)} names, for {len(typed)} entrants.")
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        raise BattleshipError(f"names= has {twice[0]} twice. Give each entrant its own.")
    specs = [find_checkpoint_player(name, symmetry, code) for name in checkpoints]
    specs += [find_player(name, symmetry, timeout, code) for name in players]
    checked = {spec: _checked(spec, rules, hidden) for spec in dict.fromkeys(specs)}
    named: dict[str, PlayerSpec] = {}
    labels = [*names, *_labels(typed, specs)[len(names) :]]
    for name, spec in zip(labels, specs, strict=True):
        named[unused_name(name, named)] = checked[spec]
    return named


def _checked(spec: PlayerSpec, rules: Rules, hidden: tuple[Path, ...]) -> PlayerSpec:
    """A snapshot of a player that can be made. A class's files include those that it imports."""
    spec = replace(spec, hidden=hidden).snapshot()
    player = spec.probe(rules)
    if spec.kind == "class" and isinstance(player, Program):
        files = {file.resolve(): file for file in (*map(Path, player.files), *spec.files)}
        spec = replace(spec, files=tuple(files.values())).snapshot()
    return spec


def unused_name(name: str, taken: Container[str]) -> str:
    """`name`, or else the first of `name #2`, `name #3` and so on that is free."""
    return next(n for n in chain([name], (f"{name} #{i}" for i in count(2))) if n not in taken)


def _labels(typed: Sequence[PlayerLike], specs: Sequence[PlayerSpec]) -> list[str]:
    texts = [
        os.fspath(player) if isinstance(player, str | os.PathLike) else spec.words[0]
        for player, spec in zip(typed, specs, strict=True)
    ]
    paths = {
        index: user_path(texts[index].removesuffix(".safetensors")).parts
        for index, spec in enumerate(specs)
        if spec.kind == "checkpoint"
    }
    return [
        _ending(paths[index], list(paths.values())) if index in paths else text
        for index, text in enumerate(texts)
    ]


def _ending(path: tuple[str, ...], paths: Sequence[tuple[str, ...]]) -> str:
    """The shortest ending of two parts or more that no other path shares."""
    size = 2
    while any(other != path and other[-size:] == path[-size:] for other in paths):
        size += 1
    ending = Path(*path[-size:]).as_posix()
    return f"./{ending}" if ending in BASELINES else ending
