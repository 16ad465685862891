"""The referee's side of a user's class, which host.py or contest_adapter.mjs serves."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from battleship.game.board import Board
from battleship.game.placer import as_board
from battleship.game.rules import Rules, Shot
from battleship.game.strategy import StrategyError
from battleship.players.process import LineProcess
from battleship.players.program import Program
from battleship.support.workers import python_command

SCRIPTS = (".js", ".mjs", ".cjs")
LOAD_TIMEOUT = 30.0  # seconds for a strategy file's imports


class HostedClass(Program):
    """A program that first says `ready`, and which of `heatmap` and `place` its class has."""

    def _await_start(self, process: LineProcess) -> None:
        answer = process.read(max(self._timeout, LOAD_TIMEOUT))
        word, *self.methods = answer.split(" ")
        if word != "ready":
            raise StrategyError(answer.removeprefix("error "))
        if "heatmap" in self.methods:
            self.heatmap = self._heatmap

    def _read_fleet(self, answer: str) -> Board:
        if answer.startswith("ships "):
            return as_board(json.loads(answer.removeprefix("ships ")), self._rules)
        return super()._read_fleet(answer)

    def _heatmap(self, history: Sequence[Shot]) -> NDArray[np.float64]:
        shots = json.dumps([list(shot) for shot in history], default=int, separators=(",", ":"))
        try:
            answer = self._ask(f"heatmap {shots}")
        except StrategyError as error:
            raise StrategyError(f"Its heatmap {error}") from None
        return np.array(answer.split(), dtype=np.float64).reshape(self._rules.width, -1)


class PythonClass(HostedClass):
    """Python is slow to start, so one process serves all series, with an instance for each."""

    def _opening_word(self, word: str) -> str:
        return f"{word}-again" if self.earlier else word


def host(source: str, name: str, rules: Rules, seed: int, timeout: float, folder: Path) -> Program:
    """The player for a class in JavaScript, or else in Python."""
    if source.endswith(SCRIPTS):
        command = ["node", str(Path(__file__).with_name("contest_adapter.mjs")), source, name]
        return HostedClass(command, rules, seed, timeout, folder)
    command = python_command("battleship.players.host", source, name, json.dumps(asdict(rules)))
    return PythonClass(command, rules, seed, timeout, folder)
