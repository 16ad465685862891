"""Running a sweep's jobs on this machine, on Ray or through submitit.

Hydra's `hydra/launcher` chooses the way and holds its settings. Its own launchers give up on all
jobs at the first that is lost, so they are not called.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor, as_completed
from itertools import groupby
from queue import Empty, SimpleQueue
from typing import Any

from joblib import cpu_count

from battleship.experiments.job import Job, SubmititJob
from battleship.support.errors import BattleshipError
from battleship.support.workers import cluster_address, process_pool

Endings = Iterator[tuple[Job, str | None]]  # each job as it ends, with why it failed

# Submitit takes these as they are, and any other setting behind its cluster's name.
COMMON = {"name", "timeout_min", "mem_gb", "nodes", "cpus_per_task", "gpus_per_node"}
COMMON |= {"tasks_per_node", "stderr_to_stdout"}

# Processes that wait for another job, with torch loaded, and the environment of each.
_idle: SimpleQueue[tuple[dict[str, str], Any]] = SimpleQueue()


def _lost(error: Exception) -> str:
    return f"Its job was lost: {' '.join(str(error).split())[:300] or type(error).__name__}"


def _in_own_process(job: Job, pools: list[Any]) -> str | None:
    """A pool of one, so that a process that is killed takes no other job with it."""
    try:
        environment, pool = _idle.get_nowait()
    except Empty:
        environment = None
    if environment != job.environment:
        threads = {"OMP_NUM_THREADS": str(job.data["threads"])}
        pool = process_pool(1, threads | job.environment)
    pools.append(pool)
    try:
        failure = pool.submit(job).result()
    except BrokenExecutor as error:
        status = "".join(re.findall(r"\((-?\d+)\)", str(error))[:1]) or "unknown"
        return f"Its process ended with status {status}, perhaps for lack of memory."
    _idle.put((job.environment, pool))
    return failure


def _locally(jobs: Sequence[Job]) -> Endings:
    wanted, pools = jobs[0].launcher.get("n_jobs", 1), list[Any]()
    with ThreadPoolExecutor(wanted if wanted > 0 else max(cpu_count() + 1 + wanted, 1)) as threads:
        running = {threads.submit(_in_own_process, job, pools): job for job in jobs}
        try:
            yield from ((running[ended], ended.result()) for ended in as_completed(running))
        except BaseException:  # a second Ctrl-C
            threads.shutdown(wait=False, cancel_futures=True)
            for pool in pools:
                pool.shutdown(kill_workers=True)
            while not _idle.empty():
                _idle.get()
            raise


def _call(job: Job) -> str | None:
    return job()


def _on_ray(jobs: Sequence[Job]) -> Endings:
    import ray

    running = {}
    for job in jobs:
        options = {"max_retries": 0, "max_calls": 1, **job.launcher["ray"]["remote"]}
        try:
            running[ray.remote(**options)(_call).remote(job)] = job
        except (TypeError, ValueError) as error:  # an option that Ray doesn't take
            yield job, _lost(error)
    while running:
        for ended in ray.wait(list(running), timeout=1)[0]:
            try:
                yield running[ended], ray.get(ended)
            except ray.exceptions.RayError as error:
                yield running[ended], _lost(error)
            del running[ended]


def _through_submitit(jobs: Sequence[Job]) -> Endings:
    import submitit

    handles: list[Any] = []
    for launcher, alike in groupby(jobs, lambda job: job.launcher):
        settings = dict(launcher)
        cluster = "slurm" if settings.pop("_target_").endswith("SlurmLauncher") else "local"
        folder, retries = settings.pop("submitit_folder"), settings.pop("max_num_timeout", 0)
        batch = list(alike)
        try:
            executor = submitit.AutoExecutor(folder, cluster, slurm_max_num_timeout=retries)
            executor.update_parameters(
                **{key if key in COMMON else f"{cluster}_{key}": settings[key] for key in settings}
            )
            submitted = executor.submit_array([SubmititJob(job) for job in batch])
            handles += zip(batch, submitted, strict=True)
        except (RuntimeError, ValueError, NameError, OSError) as error:
            yield from ((job, _lost(error)) for job in batch)
    for job, handle in handles:
        try:
            yield job, handle.results()[0]
        except RuntimeError as error:
            yield job, _lost(error)


def _start_ray(settings: dict[str, Any]) -> None:
    if os.environ.get("RAY_ADDRESS"):
        cluster_address()
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    if not ray.is_initialized():
        ray.init(**{"include_dashboard": False, "logging_level": "error", **settings})


def find_launcher(launcher: dict[str, Any]) -> Callable[[Sequence[Job]], Endings]:
    """The function for a `hydra.launcher`. Ray starts now, as it replaces signal handlers."""
    name = str(launcher.get("_target_")).rpartition(".")[2]
    if name in ("JoblibLauncher", "BasicLauncher"):
        return _locally
    if name in ("SlurmLauncher", "LocalLauncher"):
        return _through_submitit
    if name != "RayLauncher":
        raise BattleshipError(
            f"Sweeps cannot use {name}. Choose from: joblib, ray, submitit_slurm, submitit_local."
        )
    _start_ray(launcher["ray"]["init"])
    return _on_ray
