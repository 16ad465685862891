import os
import time

import pytest

from battleship import BattleshipError
from battleship.support.sharing import Task, early_start, share_out


def test_each_task_runs_once_and_fees_decide_where():
    def where(seconds):
        time.sleep(seconds)
        return os.getpid()

    fees = {"free": 0, "dear": 1000, "home": float("inf")}
    tasks = [Task(i, 0.02, group, fees[group]) for i, group in enumerate([*fees] * 4)]
    with early_start(2, time.sleep, 0, paid=0):
        found = list(share_out(where, tasks, 2, wanted=lambda number: number != 4))
        assert sorted(number for number, _ in found) == [0, 1, 2, 3, *range(5, 12)]
        assert {tasks[number].group for number, pid in found if pid != os.getpid()} == {"free"}

        def die(seconds, caller=os.getpid()):  # noqa: B008 - the caller's, not the worker's
            if where(seconds) != caller:
                os._exit(1)

        with pytest.raises(BattleshipError, match="worker was killed"):
            list(share_out(die, tasks, 2))
