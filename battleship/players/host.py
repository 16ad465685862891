"""Serves a user's Python class over the line protocol, in a process of its own."""

import inspect
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from battleship.game.board import Board, Ship
from battleship.game.placer import as_board, seeded_arguments
from battleship.game.rules import Result, Rules, Shot, is_whole
from battleship.game.strategy import StrategyError, ask, describe
from battleship.support.errors import BattleshipError
from battleship.support.importing import import_source
from battleship.support.parts import wanted


def _load(source: str, name: str) -> Callable[..., Any]:
    if source.endswith(".py"):
        sys.path.insert(0, str(Path(source).parent))  # as for a script
    sys.dont_write_bytecode = True
    module = import_source(source)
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


def new_player(strategy: Callable[..., Any], rules: Rules, seed: int) -> Any:
    """An instance for one game."""
    offered = seeded_arguments(rules, seed)
    del offered["rng"]  # only `place` is given one
    parameters = inspect.signature(strategy).parameters.values()
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    return strategy(**offered if takes_any else wanted(strategy, **offered))


def has_place(strategy: Any) -> bool:
    """Whether a class or an instance hides its own fleet. Its helper `place(ship)` would not."""
    if not callable(place := getattr(strategy, "place", None)):
        return False
    parameters = inspect.signature(place).parameters.values()
    needed = {p.name for p in parameters if p.default is p.empty and "*" not in str(p)}
    return needed <= {"self", "rules", "rng", "seed"}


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
    try:
        strategy = _load(source, name)
    except BaseException as error:
        answers.write(f"error {describe(error)}\n")
        return
    methods = ["heatmap"] * hasattr(strategy, "heatmap") + ["place"] * has_place(strategy)
    print("ready", *methods, file=answers)
    rules, for_heatmaps = Rules(**json.loads(rules_json)), None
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
