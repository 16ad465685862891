import json
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from battleship.experiments.runs import find_runs

# A network with only loopback, and a process tree that ends with its first process.
UNSHARE = ["unshare", "--map-root-user", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]


@pytest.mark.slow
def test_two_ray_nodes_share_a_sweep_and_score_as_one_machine_does(tmp_path):
    if not (find_spec("ray") and shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("needs the ray extra, unshare and ip")
    if subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("this system allows no namespaces")
    script = Path(__file__).with_name("two_nodes.py")
    subprocess.run([*UNSHARE, sys.executable, script], cwd=tmp_path, check=True, timeout=1800)

    outcome = json.loads((tmp_path / "outcome.json").read_text())
    assert outcome == {"statuses": [1, 0, 0], "nodes": 2, "handler kept": [True]}
    finished, failed = find_runs(tmp_path / "sweep")
    assert ([run.seed for run in finished], len(failed)) == ([0], 1)
    games = (tmp_path / "ray/games.csv").read_text()
    assert games == (tmp_path / "local/games.csv").read_text()
    assert len(games.splitlines()) == 1 + 2 * 101  # two chunks for each player
