"""Sharing tasks between this process and a pool, where some would cost a worker a slow import."""

import multiprocessing
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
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


class _Pool(NamedTuple):
    executor: Any
    size: int
    paid: float  # the fee that its workers have paid in advance


_spare: list[_Pool] = []  # kept between calls; whoever uses it takes it out


def _take_pool(size: int) -> _Pool:
    """A pool of at least `size` processes, of one thread each."""
    with suppress(IndexError):
        if (pool := _spare.pop()).size >= size:
            return pool
        pool.executor.shutdown(kill_workers=True)
    limits = dict.fromkeys(THREAD_LIMITS, "1")
    return _Pool(ProcessPoolExecutor(size, timeout=IDLE_SECONDS, env=limits), size, 0.0)


@contextmanager
def early_start(
    workers: int, prepare: Callable[[Any], None], argument: Any, paid: float
) -> Iterator[None]:
    """Have the pool `prepare` for a `share_out` inside the block, while this process does too."""
    if workers > 1 and _may_have_children():
        pool = _take_pool(workers - 1)
        with suppress(BrokenExecutor):  # `share_out` reports it
            for _ in range(workers - 1):
                pool.executor.submit(in_worker, prepare, argument)
        _spare.append(pool._replace(paid=paid))
    try:
        yield
    finally:
        while _spare:  # a user's mistake must not wait for the preparations
            _spare.pop().executor.shutdown(kill_workers=True)


def _may_have_children() -> bool:
    return not multiprocessing.current_process().daemon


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
    pool: _Pool, function: Callable[[Any], R], backlog: _Backlog, out: SimpleQueue[Any]
) -> None:
    """Keep one worker busy. `out` gets each result or an error, and then None."""
    paid = pool.paid
    try:
        while task := backlog.for_worker(paid):
            paid = max(paid, task.fee)
            out.put(
                (task.number, pool.executor.submit(in_worker, function, task.argument).result())
            )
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
    helpers = max(helpers, 0) if _may_have_children() else 0
    pool = _take_pool(helpers) if helpers else None
    task = backlog.for_caller()
    for _ in range(helpers):
        threading.Thread(target=_feed, args=(pool, function, backlog, out), daemon=True).start()
    try:
        while task or helpers:
            if task:
                start = perf_counter()
                result = function(task.argument)
                backlog.timed(task.group, perf_counter() - start)
                yield task.number, result
                task = backlog.for_caller()
            while helpers and not (task and out.empty()):
                if isinstance(message := out.get(), BaseException):
                    raise message
                helpers -= message is None
                if message:
                    yield message
    finally:
        backlog.close()
        if pool and helpers:
            pool.executor.shutdown(kill_workers=True)
        elif pool:
            _spare.append(pool)
