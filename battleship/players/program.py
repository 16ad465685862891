"""A player in a process of its own, behind the line protocol of docs/strategies.md."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from time import perf_counter
from typing import Self

import numpy as np
from numpy.typing import NDArray

from battleship.arena.spec import SEEDS, PlayerSpec
from battleship.game.board import Board
from battleship.game.mapfile import parse_maps
from battleship.game.placer import as_board
from battleship.game.rules import Result, Rules, Shot
from battleship.game.strategy import StrategyError
from battleship.players.process import LineProcess, ProcessTimeout
from battleship.support.errors import BattleshipError
from battleship.support.workers import python_command

SCRIPTS = (".js", ".mjs", ".cjs")
TIMEOUT = 5.0  # seconds for one move
START_UP = 30.0  # more seconds for the first answer of a process
LEAST_WAIT = 0.1  # seconds for the move that may follow a stray line
MAX_STRAYS = 1000  # lines in one answer
MAX_HANGS = 3
MAX_RESTARTS = 10  # games in a row
NO_CELL = (-1, -1)

_MOVE = re.compile(r"\s*(-?\d{1,9})(?:\s*,\s*|\s+)(-?\d{1,9})\s*", re.ASCII)
_ENDS_ANSWER = re.compile(f"{_MOVE.pattern}|error .*|illegal returned .*", re.ASCII)


class Program:
    """A Strategy that asks a program. After a failure, the next game starts it anew."""

    methods: Sequence[str] = ()  # which of `heatmap` and `place` it is known to have
    files: Sequence[str] = ()  # the user's files that it is known to have loaded

    def __init__(self, command: Sequence[str], spec: PlayerSpec, rules: Rules, seed: int) -> None:
        self.seed = seed  # for the next game
        self.earlier: int | None = None  # the games before that one in its series, if any
        self.forgiving = False  # whether an answer that is no move lets the game go on
        self.output: str | None = None  # the first line on stderr in this game
        self.seconds = 0.0  # spent on this game's moves, without the start-up
        self._command, self._spec, self._rules = list(command), spec, rules
        self._timeout = spec.timeout or TIMEOUT
        self._process: LineProcess | None = None
        self._starting = True  # until the process has answered once
        self._moves: list[tuple[int, int]] = []  # of its last answer, yet to be passed on
        self._slowest = 0.0  # the seconds of its slowest move
        self._skips_moves = False  # whether it has ever printed a stray line in place of a move
        self._turn = self.hangs = self._restarts = 0

    def start(self) -> LineProcess:
        """Start the program, unless it is running."""
        if self._process is None:
            try:
                self._process = LineProcess(self._command, self._spec.folder, self._spec.hidden)
                self._starting = True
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
        if not self._moves:  # or else `result` is that of a stray line, and means nothing to it
            self._moves = self._ask_forgiving(request) if self.forgiving else [self._move(request)]
        return self._moves.pop(0)

    def _move(self, request: str) -> tuple[int, int]:
        answer = self._ask(request)
        if move := _MOVE.fullmatch(answer):
            return int(move[1]), int(move[2])
        if answer.startswith("illegal "):  # from the host of a class, which is still in step
            raise StrategyError(answer.removeprefix("illegal "))
        raise self._fail(StrategyError(f"printed {answer[:60]!r} where 'x y' was expected"))

    def _ask_forgiving(self, request: str) -> list[tuple[int, int]]:
        """NO_CELL for each stray line of the answer, and then its move, if it has one.

        Only waiting tells a stray line before the move from one in its place. A program gets the
        whole timeout, until it is known to skip moves; then twice the time of its slowest move.
        """
        with self._asking(request) as (process, timeout):
            began, lines = perf_counter(), process.read(timeout)
            seconds = perf_counter() - began
            if self._skips_moves and not self._starting:
                timeout = min(timeout, seconds + LEAST_WAIT + 2 * self._slowest)
            with suppress(ProcessTimeout):
                while not any(map(_ENDS_ANSWER.fullmatch, lines)):
                    if len(lines) > MAX_STRAYS:
                        raise StrategyError(f"printed {MAX_STRAYS:,} lines, and no move")
                    lines += process.read(timeout - (perf_counter() - began))
                    seconds = perf_counter() - began
            if not self._starting:
                self.seconds, self._slowest = self.seconds + seconds, max(self._slowest, seconds)
        answer = next(filter(_ENDS_ANSWER.fullmatch, lines), "")
        self._skips_moves |= not answer
        if answer.startswith("error "):
            raise StrategyError(answer.removeprefix("error "))
        move = _MOVE.fullmatch(answer)
        return [NO_CELL] * (len(lines) - 1) + [(int(move[1]), int(move[2])) if move else NO_CELL]

    def place(self) -> Board:
        """Ask for a fleet. Only a program that was named as a placer may be sent this."""
        answer = self._ask(self._begin("place"))
        try:
            return self._read_fleet(answer)
        except BattleshipError as error:
            raise StrategyError(str(error)) from None

    @contextmanager
    def _asking(self, request: str) -> Iterator[tuple[LineProcess, float]]:
        """Send a request. The block reads the answer from the process, within the timeout."""
        process = self.start()
        try:
            process.send(request)
            yield process, self._timeout + (START_UP if self._starting else 0)
            self._starting = False
        except StrategyError as error:
            raise self._fail(error) from None
        finally:
            if (printed := process.take_stderr().strip()) and not self.output:
                self.output = f"turn {self._turn}: {printed.splitlines()[0][:200]}"

    def _ask(self, request: str) -> str:
        """The one line that answers a request."""
        with self._asking(request) as (process, timeout):
            began = perf_counter()
            answer, *more = process.read(timeout)
            self.seconds += 0.0 if self._starting else perf_counter() - began
            if more:
                text = "\n".join([answer, *more])
                raise StrategyError(f"printed {text[:60]!r} where one line was expected")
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
        self.output, self.seconds, self._turn, self._moves = None, 0.0, 0, []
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


class HostedClass(Program):
    """A user's class, which host.py or contest_adapter.mjs serves. They first say `ready`."""

    def _await_start(self, process: LineProcess) -> None:
        answer = process.read(self._timeout + START_UP)[0]
        if not answer.startswith("ready "):
            raise StrategyError(answer.removeprefix("error "))
        self.methods, self.files = json.loads(answer.removeprefix("ready "))
        self._starting = False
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


def make_program(spec: PlayerSpec, rules: Rules, seed: int) -> Program:
    """The player for a command, or for a class in JavaScript or Python."""
    if spec.kind == "program":
        player = Program(spec.words, spec, rules, seed)
    elif spec.words[0].endswith(SCRIPTS):
        adapter = Path(__file__).with_name("contest_adapter.mjs")
        player = HostedClass(["node", str(adapter), *spec.words], spec, rules, seed)
    else:
        command = python_command("battleship.players.host", *spec.words, json.dumps(asdict(rules)))
        player = PythonClass(command, spec, rules, seed)
    if spec.checking:
        player.start()
    return player
