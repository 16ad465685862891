"""One job of a sweep, as it runs in a process of its own on any node."""

import os
import signal
import sys
import traceback
from collections.abc import Sized
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from battleship.experiments.run_spec import spec_from_data
from battleship.experiments.runs import job_file
from battleship.experiments.training import run_training
from battleship.support.errors import BattleshipError

TERMINATED = "It was stopped by SIGTERM."


@dataclass(frozen=True)
class Job:
    """A run's folder, its composed config and how it is to be launched."""

    number: int
    folder: Path
    data: dict[str, Any]
    environment: dict[str, str]
    launcher: dict[str, Any]  # Hydra's `hydra.launcher`
    working_folder: Path
    stop: Path  # once this file exists, the jobs on every node save and end

    def __call__(self, reasons_to_end: Sized = ()) -> str | None:
        """Train, with all output in the job's log. Returns why that failed, or None.

        The run saves and ends early once `reasons_to_end` has an item.
        """
        if self.stop.exists():
            return None
        try:
            with job_file(self.folder, ".log").open("ab") as log:
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
            self._train(reasons_to_end)
        except KeyboardInterrupt as stop:  # the run has saved
            return TERMINATED if getattr(stop, "number", 0) == signal.SIGTERM else "It was stopped."
        except BattleshipError as error:
            print(error)
            return str(error)
        except Exception as error:
            traceback.print_exc()
            return traceback.format_exception_only(error)[-1].strip()
        finally:
            with suppress(OSError):
                sys.stdout.flush()
        return None

    def _train(self, reasons_to_end: Sized) -> None:
        os.environ.update(self.environment)
        with suppress(OSError):  # another node may lack it, and only relative paths need it
            os.chdir(self.working_folder)
        from battleship.agents.training.build import share_gpus

        def watch(*_: object) -> None:
            if self.stop.exists() or reasons_to_end:
                signal.raise_signal(signal.SIGINT)

        share_gpus(self.number)
        run = run_training(spec_from_data(self.data).into(self.folder), watch)
        print(f"{run.steps:,} steps, best {run.best_turns:.2f} validation turns")


@dataclass(frozen=True)
class SubmititJob:
    """A job that SLURM may preempt: first with SIGTERM, and then with submitit's own signal."""

    job: Job

    def __call__(self) -> str | None:
        from submitit import JobEnvironment

        number = signal.Signals[f"SIG{JobEnvironment.USR_SIG}"]
        requeue: Any = signal.getsignal(number)
        endings: list[BaseException] = []

        def requeue_and_save(*arguments: object) -> None:
            # Submitit's handler ends by raising, perhaps amid a user's code. The run saves first.
            try:
                requeue(*arguments)
            except (SystemExit, RuntimeError) as ending:
                endings.append(ending)

        signal.signal(number, requeue_and_save)
        failure = self.job(endings)
        while failure == TERMINATED and not endings:  # a job that ended here would not be requeued
            failure = self.job(endings)
        if endings:
            raise endings[0]
        return failure

    def checkpoint(self) -> Any:
        """What submitit queues again when SLURM preempts the job. It resumes from its last save."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)
