"""A sweep's job under submitit's real signal handlers, with a stand-in for `scontrol requeue`."""

import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
from submitit.core.job_environment import SignalHandler
from submitit.core.utils import UncompletedJobError
from submitit.helpers import DelayedSubmission

from battleship.cli import main
from battleship.experiments.job import SubmititJob
from battleship.experiments.runs import read_run

# A file 2.SIGTERM raises that signal inside the user's code, once the run has begun a second time.
REWARD = """
import signal
from pathlib import Path

def paid(step):
    starts = len(list(Path().glob("s/*/tensorboard/events*")))
    for file in Path().glob(f"{starts}.SIG*"):
        file.unlink()
        signal.raise_signal(signal.Signals[file.suffix[1:]])
    return step.hit
"""
TINY = ["env=small", "network=mlp", "obs=raw", "steps=2048", "agent.envs=32", "reward=pay.py:paid"]
TINY += ["validation.games=2", "validation.times=1", "validation.adjust=false"]


@pytest.fixture
def job(tmp_path, monkeypatch):
    """The one job of a sweep, not yet run."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.dup2", lambda *_: None)  # the job's log would take pytest's output
    Path("pay.py").write_text(REWARD)
    planned = []
    monkeypatch.setattr(
        "battleship.experiments.launchers._locally", lambda jobs: planned.extend(jobs) or ()
    )
    main(["train", "-m", *TINY, "out=s"])
    before = signal.getsignal(signal.SIGUSR2)
    yield planned[0]
    signal.signal(signal.SIGUSR2, before)


def under_submitit(job, requeued, minutes):
    delayed = DelayedSubmission(SubmititJob(job))
    delayed.set_timeout(minutes, 0)
    node = SimpleNamespace(global_rank=0, _requeue=requeued.append)
    handler = SignalHandler(node, SimpleNamespace(submitted_pickle=Path("job.pkl")), delayed)
    signal.signal(signal.SIGUSR2, handler.checkpoint_and_try_requeue)
    return delayed.result()


def test_a_preempted_job_is_requeued_and_then_finishes(job):
    requeued = []
    Path("1.SIGTERM").touch()
    Path("2.SIGUSR2").touch()
    with pytest.raises(SystemExit):
        under_submitit(job, requeued, minutes=1000)
    assert (requeued, read_run(job.folder).finished) == ([0], False)
    assert DelayedSubmission.load(Path("job.pkl")).result() is None
    assert read_run(job.folder).finished


def test_a_job_that_runs_out_of_time_blames_no_code_of_the_user(job):
    Path("1.SIGUSR2").touch()
    with pytest.raises(UncompletedJobError, match="timed-out too many times"):
        under_submitit(job, [], minutes=1)
