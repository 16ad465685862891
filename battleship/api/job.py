"""One job of a sweep, as each of Hydra's launchers runs it.

The launcher's worker hands the job to a trainer process of its own, which it keeps for the next
job. A trainer that crashes or is killed for memory thus costs one job, and not the whole pool.
"""

import json
import os
import signal
import subprocess
import threading
import traceback
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from omegaconf import DictConfig

from battleship.api.run_spec import order_from_data, order_in
from battleship.api.training import carry_out
from battleship.study.runs import job_file
from battleship.support.console import say
from battleship.support.errors import BattleshipError
from battleship.support.workers import follow_parent, python_command


class Job(NamedTuple):
    """A run's folder, and its composed config."""

    folder: Path
    data: dict[str, Any]


@dataclass(frozen=True)
class Task:
    """The function that a launcher calls. It returns why its job failed, or None."""

    jobs: Sequence[Job]
    stop: Path  # once this file exists, jobs on every node save and end
    working_folder: Path
    sweep_pid: int

    def __call__(self, config: DictConfig) -> str | None:
        if os.getpid() != self.sweep_pid:
            follow_parent()
        if self.stop.exists():
            return None
        job = self.jobs[config.job]
        failure = self._ask_trainer(job, config.job)
        if self.stop.exists():
            return None
        say(f"{'Failed' if failure else 'Finished'} {job.folder.name}")
        return failure

    def _ask_trainer(self, job: Job, number: int) -> str | None:
        if _trainer().poll() is not None:
            _trainer.cache_clear()
        trainer = _trainer()
        assert trainer.stdin
        assert trainer.stdout
        with suppress(BrokenPipeError):
            request = [str(self.working_folder), str(job.folder), job.data, number]
            trainer.stdin.write(json.dumps(request).encode() + b"\n")
        with ThreadPoolExecutor(1) as reader:
            answer = reader.submit(trainer.stdout.readline)
            try:
                while not wait([answer], timeout=0.2).done and not self.stop.exists():
                    pass
            finally:
                if not answer.done():
                    trainer.stdin.close()
                    trainer.wait()
        if line := answer.result():
            return json.loads(line)
        return f"Its process ended with status {trainer.wait()}, perhaps for lack of memory."


@cache
def _trainer() -> subprocess.Popen[bytes]:
    command = python_command("battleship.api.job")
    pipe = subprocess.PIPE
    return subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, start_new_session=True)


def _train(working_folder: str, folder: str, data: dict[str, Any], number: int) -> str | None:
    from battleship.agents.training.build import share_gpus

    try:
        with suppress(OSError):  # another node may lack it, and only relative paths need it
            os.chdir(working_folder)
        with job_file(Path(folder), ".log").open("ab") as log:
            os.dup2(log.fileno(), 2)
            os.dup2(log.fileno(), 1)
        share_gpus(number)
        summary = carry_out(order_in(Path(folder), order_from_data(data)))
    except BattleshipError as error:
        print(error, flush=True)
        return str(error)
    except Exception as error:
        traceback.print_exc()
        return traceback.format_exception_only(error)[-1].strip()
    print(f"{summary.steps:,} steps, best {summary.best_turns:.2f} validation turns", flush=True)
    return None


def serve() -> None:
    """Train the job on each line of stdin. When stdin closes, save and exit."""
    requests: SimpleQueue[str] = SimpleQueue()
    questions, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    # On Windows, loading a library hangs while another thread waits on the standard input.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def listen() -> None:
        for line in questions:
            requests.put(line)
        requests.put("")
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=listen, daemon=True).start()
    with suppress(KeyboardInterrupt, BrokenPipeError):  # a run that a signal stopped has saved
        while line := requests.get():
            answers.write(json.dumps(_train(*json.loads(line))) + "\n")
