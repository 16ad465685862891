import os
import time

import pytest

from battleship import BattleshipError
from battleship.support.workers import run_locally, stop_workers


def test_results_come_in_order_and_some_tasks_stay_here(tmp_path):
    caller, flag = os.getpid(), tmp_path / "a worker has run"

    def run(task):
        if os.getpid() != caller:
            if task == "die":
                os._exit(1)
            flag.touch()
        while not flag.exists():
            time.sleep(0.01)
        return task, os.getpid()

    tasks, pids = zip(*run_locally(run, range(2, 30), 2, here=[0, 1]), strict=True)
    assert tasks == tuple(range(30))
    assert pids[0] == pids[1] == caller != pids[2]

    def slowly():
        time.sleep(0.2)  # the worker takes its task meanwhile
        yield 0

    with pytest.raises(BattleshipError, match="worker was killed"):
        list(run_locally(run, ["die"], 2, here=slowly()))
    stop_workers()
