import shutil
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def _a_users_folder(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path])


@pytest.fixture(scope="session")
def tiny():
    """The overrides of a run that takes a second."""
    sizes = "env.width=5 env.height=5 env.fleet=[3,2] steps=512 agent.envs=32 validation.games=10"
    return [*sizes.split(), "validation.times=1", "validation.adjust=false"]
