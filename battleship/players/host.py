"""Serves a user's Python class over the line protocol, in a process of its own."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from battleship.arena.spec import has_place, new_player
from battleship.game.board import Board, Ship
from battleship.game.placer import as_board, seeded_arguments
from battleship.game.rules import Result, Rules, Shot, is_whole
from battleship.game.strategy import MakesPlayers, StrategyError, ask, describe
from battleship.support.errors import BattleshipError
from battleship.support.importing import NOT_THE_USERS, import_source
from battleship.support.parts import wanted

MOST_FILES = 64  # so that their names fit on one line


def _load(source: str, name: str) -> Callable[..., Any]:
    if source.endswith(".py"):
        sys.path.insert(0, str(Path(source).parent))  # as for a script
    sys.dont_write_bytecode = True
    module = import_source(source)
    if isinstance(policy := getattr(module, name, None), MakesPlayers):
        return policy
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and hasattr(value, "next_move")
    }
    own = [key for key, value in found.items() if value.__module__ == module.__name__]
    if not name and len(own) == 1:
        name = own[0]
    if name not in found:
        lack = f"no class {name}" if name else "no single class"
        others = f" Add one of these after a colon: {', '.join(own)}" if own else ""
        raise StrategyError(f"has {lack} with a next_move method.{others}")
    return found[name]


def _users_files(modules: set[str]) -> list[str]:
    """The files of these modules, without those of libraries."""
    files = (getattr(sys.modules[name], "__file__", None) for name in modules)
    own = {file for file in files if isinstance(file, str) and not file.startswith(NOT_THE_USERS)}
    return sorted(filter(os.path.isfile, own), key=lambda file: (len(file), file))[:MOST_FILES]


def call_place(player: Any, rules: Rules, seed: int) -> Board:
    """A player's fleet. As for a placer function, `place` gets what it names."""
    fleet = player.place(**wanted(player.place, **seeded_arguments(rules, seed)))
    try:
        ships = as_board(fleet, rules).ships
    except BattleshipError as error:
        raise StrategyError(" ".join(str(error).split())) from None
    # NumPy's numbers would not go into JSON.
    return Board(
        [Ship(int(s.x), int(s.y), int(s.length), bool(s.horizontal)) for s in ships], rules
    )


def _heatmap(player: Any, rules: Rules, shots: str) -> str:
    history = [Shot(x, y, Result(result), *name) for x, y, result, *name in json.loads(shots)]
    scores = np.asarray(player.heatmap(history), dtype=np.float64)
    if scores.shape != (rules.width, rules.height):
        raise StrategyError(f"has the shape {scores.shape}, not [x, y] of the board")
    if not (np.isfinite(scores) & (scores >= 0)).all():
        raise StrategyError("holds a score that is negative or not a number")
    return " ".join(f"{score:.9g}" for score in scores.flat)


def _format(move: Any) -> str:
    with suppress(TypeError, ValueError):
        x, y = move
        if is_whole(x) and is_whole(y):
            return f"{int(x)} {int(y)}"
    return f"illegal returned {' '.join(repr(move).split())[:60]}, not two whole numbers (x, y)"


def _claim_pipes() -> tuple[TextIO, TextIO]:
    """Keep the protocol's pipes for ourselves. The strategy's prints go to stderr."""
    requests = os.fdopen(os.dup(0))
    answers = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8", errors="replace")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, answers


def serve(source: str, name: str, rules_json: str) -> None:
    """Answer requests until stdin closes, with a fresh instance for each game or series."""
    requests, answers = _claim_pipes()
    loaded, rules = set(sys.modules), Rules(**json.loads(rules_json))
    try:
        strategy = _load(source, name)
        sample = new_player(strategy, rules, 0) if isinstance(strategy, MakesPlayers) else strategy
    except BaseException as error:
        answers.write(f"error {describe(error)}\n")
        return
    has = {"heatmap": hasattr(sample, "heatmap"), "place": has_place(strategy)}
    methods = [method for method in has if has[method]]
    print("ready", json.dumps([methods, _users_files(set(sys.modules) - loaded)]), file=answers)
    for_heatmaps: Any = None
    player: Any = None
    for line in requests:
        word, *words = line.split()
        try:
            if word == "heatmap":
                for_heatmaps = for_heatmaps or new_player(strategy, rules, 0)
                answer = _heatmap(for_heatmaps, rules, words[0])
            elif word.startswith(("new", "place")):
                if not word.endswith("-again") or player is None:
                    player = None  # if the constructor fails, the last series must not go on
                    player = new_player(strategy, rules, int(words[-1]))
                if word.startswith("new"):
                    answer = _format(player.next_move(Result.NONE))
                else:
                    ships = call_place(player, rules, int(words[-1])).ships
                    answer = f"ships {json.dumps(list(map(astuple, ships)))}"
            else:
                result, ship = Result[word.upper()], int(words[0]) if words else None
                answer = _format(ask(player, Shot(0, 0, result, ship)))
        except BaseException as error:
            answer = f"error {describe(error)}"
        answers.write(f"{answer}\n")
