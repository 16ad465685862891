"""A player in a process of its own, behind the line protocol of docs/strategies.md."""

import re
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import Self

from battleship.game.board import Board
from battleship.game.mapfile import parse_maps
from battleship.game.rules import Result, Rules
from battleship.game.strategy import StrategyError
from battleship.players.process import LineProcess, ProcessTimeout
from battleship.support.errors import BattleshipError

TIMEOUT = 5.0  # seconds for one move
SEEDS = 2**31  # so that every language can hold a seed
MAX_HANGS = 3
MAX_RESTARTS = 10  # games in a row

_MOVE = re.compile(r"\s*(-?\d{1,9})(?:\s*,\s*|\s+)(-?\d{1,9})\s*", re.ASCII)


class Program:
    """A Strategy that asks a program. After a failure, the next game starts it anew."""

    methods: Sequence[str] = ()  # which of `heatmap` and `place` it is known to have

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
        self.forgiving = False  # whether an answer that is no move lets the game go on
        self.output: str | None = None  # the first line on stderr in this game
        self.seconds = 0.0  # spent on this game's moves, without the start-up
        self._command, self._folder, self._rules = list(command), folder, rules
        self._timeout = timeout
        self._process: LineProcess | None = None
        self._turn = self.hangs = self._restarts = 0

    def start(self) -> LineProcess:
        """Start the program, unless it is running."""
        if self._process is None:
            try:
                self._process = LineProcess(self._command, self._folder)
                self._await_start(self._process)
            except StrategyError as error:
                raise self._fail(error) from None
        return self._process

    def _await_start(self, process: LineProcess) -> None:
        """Whatever comes before the first game. The line protocol has nothing."""

    def next_move(
        self, result: Result, sunk: int | None = None, ship: int | None = None
    ) -> tuple[int, int]:
        """Send the result and read the shot. Raises StrategyError if none comes."""
        result = Result(result)
        if result == Result.NONE:
            request = self._begin("new")
        elif self._process is None:
            raise StrategyError("is not in a game; start one with Result.NONE")
        else:
            named = sunk if ship is None else ship
            request = result.name.lower() + ("" if named is None else f" {named}")
        self._turn += 1
        answer = self._ask(request)
        if move := _MOVE.fullmatch(answer):
            return int(move[1]), int(move[2])
        if self.forgiving:
            return -1, -1
        if answer.startswith("illegal "):  # from the host of a class, which is still in step
            raise StrategyError(answer.removeprefix("illegal "))
        raise self._fail(StrategyError(f"printed {answer[:60]!r} where 'x y' was expected"))

    def place(self) -> Board:
        """Ask for a fleet. Only a program that was named as a placer may be sent this."""
        answer = self._ask(self._begin("place"))
        try:
            return self._read_fleet(answer)
        except BattleshipError as error:
            raise StrategyError(str(error)) from None

    def _ask(self, request: str) -> str:
        starting, process = self._process is None, self.start()
        began = perf_counter()
        try:
            answer = process.ask(request, self._timeout)
        except StrategyError as error:
            raise self._fail(error) from None
        finally:
            self.seconds += 0.0 if starting else perf_counter() - began
            if (printed := process.take_stderr().strip()) and not self.output:
                self.output = f"turn {self._turn}: {printed.splitlines()[0][:200]}"
        if answer.startswith("error "):
            raise StrategyError(answer.removeprefix("error "))
        return answer

    def _read_fleet(self, answer: str) -> Board:
        try:
            board, *more = parse_maps(answer, self._rules)
        except BattleshipError as error:
            if not answer.startswith(("[", '"')):
                self.close()  # its real answer may yet come, and would pass for the next one
            why = str(error).removeprefix("map 1: ")
            raise StrategyError(f"printed {answer[:30]!r}, which is no legal map. {why}") from None
        if more:
            raise StrategyError(f"printed {len(more) + 1} maps, where one was expected")
        return board

    def _opening_word(self, word: str) -> str:
        """A program may remember anything while it runs, so each series gets a new process."""
        if self.earlier == 0:
            self.close()
        return word

    def _begin(self, word: str) -> str:
        rules, seed = self._rules, self.seed % SEEDS
        self.seed += 1
        self.output, self.seconds, self._turn = None, 0.0, 0
        if self._process is not None:
            self._restarts = 0
        fleet = ",".join(map(str, rules.fleet))
        spacing = "touching" if rules.touching else "apart"
        word = self._opening_word(word)
        return f"{word} {rules.width} {rules.height} {fleet} {spacing} {rules.sinks} {seed}"

    def _fail(self, error: StrategyError) -> StrategyError:
        self.hangs += isinstance(error, ProcessTimeout)
        self._restarts += 1
        self.close()
        return error

    def prepare(self, seed: int, earlier: int | None) -> str | None:
        """Set up the next game, and say why more games would only waste time, if so."""
        self.seed, self.earlier = seed, earlier
        if self.hangs >= MAX_HANGS:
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
