"""The entrants of an evaluation or a duel: each checked, and under a name of its own."""

import os
from collections import Counter
from collections.abc import Container, Sequence
from itertools import chain, count
from pathlib import Path

from battleship.game.rules import Rules
from battleship.players.names import BASELINES, PlayerLike, find_checkpoint_player, find_player
from battleship.players.recipes import Recipe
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
) -> dict[str, Recipe]:
    """Check that every player can be made. `names` go to the first entrants, checkpoints first."""
    typed = [*checkpoints, *players]
    if len(names) > len(typed):
        raise BattleshipError(f"names= has {len(names)} names, for {len(typed)} entrants.")
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        raise BattleshipError(f"names= has {twice[0]} twice. Give each entrant its own.")
    recipes = [find_checkpoint_player(name, symmetry, code) for name in checkpoints]
    recipes += [find_player(name, symmetry, timeout, code) for name in players]
    recipes = [recipe.snapshot() for recipe in recipes]
    for recipe in dict.fromkeys(recipes):
        recipe.probe(rules)
    named: dict[str, Recipe] = {}
    labels = [*names, *_labels(typed, recipes)[len(names) :]]
    for name, recipe in zip(labels, recipes, strict=True):
        named[unused_name(name, named)] = recipe
    return named


def unused_name(name: str, taken: Container[str]) -> str:
    """`name`, or else the first of `name #2`, `name #3` and so on that is free."""
    return next(n for n in chain([name], (f"{name} #{i}" for i in count(2))) if n not in taken)


def _labels(typed: Sequence[PlayerLike], recipes: Sequence[Recipe]) -> list[str]:
    texts = [
        os.fspath(player) if isinstance(player, str | os.PathLike) else recipe.words[0]
        for player, recipe in zip(typed, recipes, strict=True)
    ]
    paths = {
        index: user_path(texts[index].removesuffix(".safetensors")).parts
        for index, recipe in enumerate(recipes)
        if recipe.kind == "checkpoint"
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
