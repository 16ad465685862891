"""The referee's side of a user's class, which host.py or contest_adapter.mjs serves."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from battleship.game.rules import Rules, Shot
from battleship.game.strategy import StrategyError
from battleship.players.process import LineProcess, ProcessError
from battleship.players.program import Program
from battleship.support.workers import python_command

SCRIPTS = (".js", ".mjs", ".cjs")
LOAD_TIMEOUT = 30.0  # seconds for a strategy file's imports


def host_command(source: str, name: str, rules: Rules) -> list[str]:
    """The command that serves a class: one in JavaScript, or else one in Python."""
    if source.endswith(SCRIPTS):
        return ["node", str(Path(__file__).with_name("contest_adapter.mjs")), source, name]
    return python_command("battleship.players.host", source, name, json.dumps(asdict(rules)))


class HostedClass(Program):
    """A program that says `ready` first. Once started, it has a `heatmap` if its class has one."""

    def _greet(self, process: LineProcess) -> None:
        answer = process.read(max(self._timeout, LOAD_TIMEOUT))
        if answer == "ready heatmap":
            self.heatmap = self._heatmap
        elif answer != "ready":
            raise ProcessError(answer.removeprefix("error "))

    def _opening_word(self) -> str:
        return "again" if self.earlier else "new"  # the host keeps its instance, or makes one

    def _heatmap(self, history: Sequence[Shot]) -> NDArray[np.float64]:
        shots = json.dumps([list(shot) for shot in history], default=int, separators=(",", ":"))
        try:
            answer = self.start().ask(f"heatmap {shots}", self._timeout)
        except ProcessError as error:
            raise self._fail(error) from None
        if answer.startswith("error "):
            raise StrategyError(f"Its heatmap {answer.removeprefix('error ')}")
        return np.array(answer.split(), dtype=np.float64).reshape(self._rules.width, -1)
