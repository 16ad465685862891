"""Serves a user's Python class over the line protocol, in a process of its own."""

import importlib.util
import inspect
import os
import random
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from battleship.arena.program import StrategyError, describe
from battleship.game.rules import Result, Rules, is_whole


def _load(file: Path, name: str) -> Callable[..., Any]:
    sys.path.insert(0, str(file.parent))  # as for a script, so that it can import its neighbours
    sys.dont_write_bytecode = True
    spec = importlib.util.spec_from_file_location("user_strategy", file)
    if spec is None or spec.loader is None:
        raise StrategyError("is not a Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and hasattr(value, "next_move")
    }
    own = [key for key, value in found.items() if value.__module__ == spec.name]
    if not name and len(own) == 1:
        name = own[0]
    if name not in found:
        wanted = f"no class {name}" if name else "no single class"
        others = f" Add one of these after a colon: {', '.join(own)}" if own else ""
        raise StrategyError(f"has {wanted} with a next_move method.{others}")
    return found[name]


def _call(function: Callable[..., Any], *arguments: object, **offered: object) -> Any:
    """Pass only the keywords that `function` asks for."""
    if offered:
        wanted = inspect.signature(function).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values()):
            offered = {key: value for key, value in offered.items() if key in wanted}
    return function(*arguments, **offered)


def _new_player(strategy: Callable[..., Any], words: list[str], placement: str) -> Any:
    width, height, fleet, spacing, sinks, seed = words
    lengths = tuple(map(int, fleet.split(",")))
    rules = Rules(int(width), int(height), lengths, spacing == "touching", sinks, placement)
    random.seed(int(seed))
    np.random.seed(int(seed))  # noqa: NPY002 - the strategy may use the global generator
    return _call(strategy, rules=rules, seed=int(seed))


def _format(move: Any) -> str:
    try:
        x, y = move
    except (TypeError, ValueError):
        x = y = None
    if not (is_whole(x) and is_whole(y)):
        shown = " ".join(repr(move).split())[:60]
        raise StrategyError(f"returned {shown}, not two whole numbers (x, y)")
    return f"{int(x)} {int(y)}"


def _claim_pipes() -> tuple[TextIO, TextIO]:
    """Keep the protocol's pipes for ourselves. The strategy's prints go to stderr."""
    requests = os.fdopen(os.dup(0))
    answers = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8", errors="replace")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, answers


def serve(file: str, name: str, placement: str) -> None:
    """Answer requests until stdin closes, with a fresh instance for each game."""
    requests, answers = _claim_pipes()
    try:
        strategy = _load(Path(file), name)
    except BaseException as error:
        answers.write(f"error {describe(error)}\n")
        return
    answers.write("ready\n")
    for line in requests:
        word, *words = line.split()
        try:
            if word == "new":
                player = _new_player(strategy, words, placement)
                move = player.next_move(Result.NONE)
            else:
                named = {"sunk": int(words[0])} if words else {}
                move = _call(player.next_move, Result[word.upper()], **named)
            answer = _format(move)
        except BaseException as error:
            answer = f"error {describe(error)}"
        answers.write(f"{answer}\n")
