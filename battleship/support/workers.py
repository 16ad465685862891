"""Running a function over many tasks, in order: on this machine's cores or on a Ray cluster."""

import atexit
import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn, TypeVar
from urllib.parse import urlsplit

from joblib.externals.loky import ProcessPoolExecutor

from battleship.support.errors import BattleshipError

T = TypeVar("T")
R = TypeVar("R")

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
NEEDS_RAY = "needs the ray extra. In a clone: pip install -e '.[ray]'"

_pools: dict[int, Any] = {}  # by size, kept between calls


def process_pool(size: int, environment: Mapping[str, str] = ONE_THREAD) -> Any:
    """An executor whose processes leave Ctrl-C to this one, and end if it is killed."""
    return ProcessPoolExecutor(size, timeout=300, initializer=_follow_parent, env=dict(environment))


def run_locally(
    function: Callable[[T], R], tasks: Iterable[T], workers: int, here: Iterable[T] = ()
) -> Generator[R, None, None]:
    """The results in order, from `workers` processes. This one is among them.

    The tasks in `here` come first, and stay in this process. A task is drawn from its iterable only
    when a process is free for it.
    """
    if workers == 1 or multiprocessing.current_process().daemon:  # a daemon can have no children
        yield from map(function, chain(here, tasks))
        return
    if workers not in _pools:
        _pools[workers] = process_pool(workers - 1)
    pool, waiting, lock = _pools[workers], iter(tasks), threading.Lock()
    results: deque[Future[R]] = deque()

    def run_next(run: Callable[[T], R]) -> bool:
        with lock:
            if (task := next(waiting, waiting)) is waiting:
                return False
            results.append(result := Future[R]())
        try:
            result.set_result(run(task))  # type: ignore[arg-type]
        except BaseException as error:
            result.set_exception(error)
            raise
        return True

    def feed_a_worker() -> None:
        with suppress(BaseException):  # the caller gets it from `results`
            while run_next(lambda task: pool.submit(_in_worker, function, task).result()):
                pass

    try:
        for _ in range(workers - 1):
            threading.Thread(target=feed_a_worker, daemon=True).start()
        yield from map(function, here)
        while run_next(function):
            while results and results[0].done():
                yield results.popleft().result()
        while results:
            yield results.popleft().result()
    except BaseException as error:
        stop_workers()
        if isinstance(error, BrokenExecutor):
            message = "A worker was killed, perhaps for memory. Try workers=1."
            raise BattleshipError(message) from None
        raise


def stop_workers() -> None:
    """End the kept processes. New ones will see today's working folder and modules."""
    while _pools:
        _pools.popitem()[1].shutdown(kill_workers=True)


def _in_worker(function: Callable[[T], R], task: T) -> R:
    with rare_collections():
        return function(task)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Collect garbage less often: it takes a sixth of the time to load torch and numba."""
    before = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def interrupt(signal_number: int) -> NoReturn:
    """Treat a signal as Ctrl-C."""
    raise KeyboardInterrupt


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and exit if it is killed."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=watch, daemon=True).start()
    atexit.register(gc.freeze)  # the parent waits for our exit, so skip the last collection


def run_on_ray(function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
    """Use every CPU of the cluster at RAY_ADDRESS, or of the one that this process has joined."""
    try:
        import ray
    except ImportError:
        raise BattleshipError(f"backend=ray {NEEDS_RAY}") from None
    joined_here = not ray.is_initialized()
    try:
        if joined_here:
            ray.init(cluster_address(), logging_level=logging.ERROR, log_to_driver=False)
        remote = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(function)
        window = 2 * max(int(ray.cluster_resources().get("CPU", 1)), 1)
        pending: deque[Any] = deque()
        for task in tasks:
            pending.append(remote.remote(task))
            if len(pending) >= window:
                yield ray.get(pending.popleft())
        while pending:
            yield ray.get(pending.popleft())
    except (ray.exceptions.RayError, ConnectionError) as error:
        cause = str(getattr(error, "cause", None) or error).strip().partition("\n")[0]
        raise BattleshipError(
            f"Ray failed: {cause}\nEach node needs this package, and any strategy's files at the "
            "same paths."
        ) from None
    finally:
        if joined_here:
            ray.shutdown()


def cluster_address() -> str:
    """RAY_ADDRESS, once something answers there: Ray itself would retry for minutes."""
    address = os.environ.get("RAY_ADDRESS", "")
    if not address:
        raise BattleshipError(
            "backend=ray needs a running cluster. Set RAY_ADDRESS to its HOST:PORT, or to auto."
        )
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.port:
            socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise BattleshipError(f"No Ray cluster answers at {address} ({error}).") from None
    return address


def python_command(module: str, *arguments: str) -> list[str]:
    """The command that calls `serve(*arguments)` of one of our modules in a new process."""
    # The package's parent goes last on the path, for a checkout that is not installed. -P keeps a
    # user's own `random.py` in the working folder off it.
    code = f"import sys; sys.path.append(sys.argv[1]); from {module} import serve; "
    code += "serve(*sys.argv[2:])"
    return [sys.executable, "-P", "-c", code, str(Path(__file__).parents[2]), *arguments]
