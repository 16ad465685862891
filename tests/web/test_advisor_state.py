"""The Advisor's pure state under Node.js, against the model in advisor_model.mjs."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from battleship.web.server import STATIC


@pytest.mark.parametrize(
    ("check", "situations"),
    [
        ("prompt", {"misfit", "refused", "won"}),
        ("late", {"taken back", "entered while waiting"}),
    ],
)
def test_a_result_goes_to_the_cell_on_show(find_program, tmp_path, check, situations):
    node = find_program("NODE", "node")
    shutil.copytree(STATIC, tmp_path, dirs_exist_ok=True)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    model = shutil.copy(Path(__file__).with_name("advisor_model.mjs"), tmp_path)
    run = subprocess.run([node, model, check], capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
    assert {kind for kind, times in json.loads(run.stdout).items() if times > 100} == situations
