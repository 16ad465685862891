"""A player in a process of its own, behind the line protocol of docs/strategies.md."""

import re
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import Self

from battleship.game.rules import Result, Rules
from battleship.game.strategy import StrategyError
from battleship.players.process import LineProcess, ProcessError, ProcessTimeout

TIMEOUT = 5.0  # seconds for one move
SEEDS = 2**31  # so that every language can hold a seed
MAX_HANGS = 3
MAX_RESTARTS = 10  # games in a row

_MOVE = re.compile(r"\s*(-?\d{1,9})(?:\s*,\s*|\s+)(-?\d{1,9})\s*", re.ASCII)


class Program:
    """A Strategy that asks a program. After a failure, the next game starts it anew."""

    def __init__(
        self,
        command: Sequence[str],
        rules: Rules,
        seed: int = 0,
        timeout: float = TIMEOUT,
        folder: Path | None = None,
    ) -> None:
        self.seed = seed  # for the next game
        self.earlier: int | None = None  # the games before that one in its series, if any
        self.output: str | None = None  # the first line on stderr in this game
        self.seconds = 0.0  # spent on this game's moves, without the start-up
        self._command, self._folder, self._rules = list(command), folder, rules
        self._timeout = timeout
        self._process: LineProcess | None = None
        self._turn = self._hangs = self._restarts = 0

    def start(self) -> LineProcess:
        """Start the program, unless it is running."""
        if self._process is None:
            try:
                self._process = LineProcess(self._command, self._folder)
                self._greet(self._process)
            except ProcessError as error:
                raise self._fail(error) from None
        return self._process

    def _greet(self, process: LineProcess) -> None:
        """Whatever comes before the first game. The line protocol has nothing."""

    def next_move(
        self, result: Result, sunk: int | None = None, ship: int | None = None
    ) -> tuple[int, int]:
        """Send the result and read the shot. Raises StrategyError if none comes."""
        result = Result(result)
        if result == Result.NONE:
            request = self._begin_game()
        elif self._process is None:
            raise StrategyError("is not in a game; start one with Result.NONE")
        else:
            named = sunk if ship is None else ship
            request = result.name.lower() + ("" if named is None else f" {named}")
        self._turn += 1
        starting, process = self._process is None, self.start()
        began = perf_counter()
        try:
            answer = process.ask(request, self._timeout)
            move = _MOVE.fullmatch(answer)
            if not move and not answer.startswith("error "):
                raise ProcessError(f"printed {answer[:60]!r} where 'x y' was expected")
        except ProcessError as error:
            raise self._fail(error) from None
        finally:
            if (printed := process.take_stderr().strip()) and not self.output:
                self.output = f"turn {self._turn}: {printed.splitlines()[0][:200]}"
        self.seconds += 0.0 if starting else perf_counter() - began
        if not move:
            raise StrategyError(answer.removeprefix("error "))
        return int(move[1]), int(move[2])

    def _opening_word(self) -> str:
        """A program may remember anything while it runs, so each series gets a new process."""
        if self.earlier == 0:
            self.close()
        return "new"

    def _begin_game(self) -> str:
        rules, seed = self._rules, self.seed % SEEDS
        self.seed += 1
        self.output, self.seconds, self._turn = None, 0.0, 0
        if self._process is not None:
            self._restarts = 0
        fleet = ",".join(map(str, rules.fleet))
        spacing = "touching" if rules.touching else "apart"
        word = self._opening_word()
        return f"{word} {rules.width} {rules.height} {fleet} {spacing} {rules.sinks} {seed}"

    def _fail(self, error: ProcessError) -> StrategyError:
        self._hangs += isinstance(error, ProcessTimeout)
        self._restarts += 1
        self.close()
        return StrategyError(str(error))

    def reason_to_stop(self) -> str | None:
        """Why more games would only waste time, if so."""
        if self._hangs >= MAX_HANGS:
            return f"it hung {MAX_HANGS} times"
        if self._restarts >= MAX_RESTARTS:
            return f"it broke down {MAX_RESTARTS} times in a row"
        return None

    def close(self) -> None:
        """End the program and everything that it started."""
        if self._process is not None:
            self._process.close()
            self._process = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
