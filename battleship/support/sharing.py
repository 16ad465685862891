"""Sharing tasks between this process and a pool, where some would cost a worker a slow import."""

import multiprocessing
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor
from queue import SimpleQueue
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from joblib.externals.loky import ProcessPoolExecutor

from battleship.support.errors import BattleshipError
from battleship.support.workers import KILLED, in_worker

R = TypeVar("R")

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
IDLE_SECONDS = 300  # after which a worker leaves, to be started again on demand


class Task(NamedTuple):
    """One call. The tasks of a group take about as long as each other, and share one fee."""

    number: int
    argument: Any
    group: str
    fee: float  # seconds that a worker pays to start on the group; inf keeps it in this process


_pools: dict[int, Any] = {}


def _pool(size: int) -> Any:
    """A pool that is kept for later calls. Each process has one thread."""
    if size not in _pools:
        _drop_pool()
        limits = dict.fromkeys(THREAD_LIMITS, "1")
        _pools[size] = ProcessPoolExecutor(size, timeout=IDLE_SECONDS, env=limits)
    return _pools[size]


def _drop_pool() -> None:
    while _pools:
        _pools.popitem()[1].shutdown(kill_workers=True)


class _Backlog:
    """The tasks that nobody has taken yet, group by group."""

    def __init__(self, tasks: Sequence[Task], wanted: Callable[[int], bool]) -> None:
        self.groups: dict[str, deque[Task]] = {}
        for task in tasks:
            self.groups.setdefault(task.group, deque()).append(task)
        self.seconds: dict[str, float] = {}  # for a group's quickest task in this process
        self.wanted = wanted
        self.changed = threading.Condition()

    def _pop(self, queue: deque[Task]) -> Task:
        task = queue.popleft()
        if not queue:
            del self.groups[task.group]
        return task

    def for_caller(self) -> Task | None:
        """The next task with the highest fee."""
        with self.changed:
            while self.groups:
                task = self._pop(max(self.groups.values(), key=lambda queue: queue[0].fee))
                if self.wanted(task.number):
                    return task
            self.changed.notify_all()
            return None

    def for_worker(self, paid: float) -> Task | None:
        """The next task whose fee is paid, or is worth paying. It waits while that is unknown."""
        with self.changed:
            while self.groups:
                queue = min(self.groups.values(), key=lambda queue: queue[0].fee)
                if queue[0].fee > paid and self._seconds_left() <= queue[0].fee:
                    self.changed.wait()
                elif self.wanted((task := self._pop(queue)).number):
                    return task
            return None

    def _seconds_left(self) -> float:
        guess = max(self.seconds.values(), default=0.0)
        return sum(len(queue) * self.seconds.get(g, guess) for g, queue in self.groups.items())

    def timed(self, group: str, seconds: float) -> None:
        """Note how long a task took here."""
        with self.changed:
            self.seconds[group] = min(seconds, self.seconds.get(group, seconds))
            self.changed.notify_all()

    def close(self) -> None:
        """Hand out no more."""
        with self.changed:
            self.groups.clear()
            self.changed.notify_all()


def _feed(
    pool: Any, function: Callable[[Any], R], backlog: _Backlog, out: SimpleQueue[Any]
) -> None:
    """Keep one worker busy. `out` gets each result or an error, and then None."""
    paid = 0.0
    try:
        while task := backlog.for_worker(paid):
            paid = max(paid, task.fee)
            out.put((task.number, pool.submit(in_worker, function, task.argument).result()))
    except BaseException as error:
        out.put(BattleshipError(KILLED) if isinstance(error, BrokenExecutor) else error)
    out.put(None)


def share_out(
    function: Callable[[Any], R],
    tasks: Sequence[Task],
    workers: int,
    wanted: Callable[[int], bool] = lambda _: True,
) -> Generator[tuple[int, R], None, None]:
    """Each task's number and result as they come, from `workers` processes that include this one.

    A task that is no longer `wanted` when its turn comes is skipped.
    """
    backlog, out = _Backlog(tasks, wanted), SimpleQueue[Any]()
    helpers = min(workers - 1, len(tasks) - 1, sum(task.fee < float("inf") for task in tasks))
    if multiprocessing.current_process().daemon:  # which may have no children
        helpers = 0
    task = backlog.for_caller()
    for _ in range(helpers):
        arguments = _pool(helpers), function, backlog, out
        threading.Thread(target=_feed, args=arguments, daemon=True).start()
    try:
        while task or helpers > 0:
            if task:
                start = perf_counter()
                result = function(task.argument)
                backlog.timed(task.group, perf_counter() - start)
                yield task.number, result
                task = backlog.for_caller()
            while helpers > 0 and not (task and out.empty()):
                if isinstance(message := out.get(), BaseException):
                    raise message
                helpers -= message is None
                if message:
                    yield message
    finally:
        backlog.close()
        if helpers > 0:
            _drop_pool()
