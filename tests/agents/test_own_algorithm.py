"""An algorithm is one file and one YAML file, and may lie outside the package."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import battleship
from battleship.cli import main

ROOT = Path(__file__).parents[2]


def test_a2c_trains_resumes_sweeps_tunes_and_reports(tiny, tmp_path, monkeypatch, capsys):
    pytest.importorskip("optuna")
    monkeypatch.chdir(tmp_path)
    Path("conf/agent").mkdir(parents=True)
    shutil.copy(ROOT / "examples/a2c.py", "a2c.py")
    shutil.copy(ROOT / "examples/a2c.yaml", "conf/agent")
    yaml = Path("conf/agent/a2c.yaml")
    yaml.write_text(yaml.read_text().replace("examples/a2c.py:", "a2c.py:"))
    words = ["--config-dir", "conf", "agent=a2c", *tiny]

    assert main(["train", *words, "out=run"]) == 0
    assert main(["train", "resume=run", "code=a2c.py", "steps=16384"]) == 0
    assert pd.read_csv("run/progress.csv").validation_turns.iloc[-1] < 15  # random fire needs 21.7
    assert json.loads(Path("run/config.json").read_text())["agent"]["normalise"] is True
    assert main(["train", *words, "agent.clip=0.1"]) == 2
    assert main(["train", *words, "agent.entropy=-1"]) == 2

    sweep = ["-m", "agent.normalise=true,false", "out=sweep", "hydra.launcher.n_jobs=1"]
    assert main(["train", *words, *sweep]) == 0
    table = battleship.report("sweep", games=4, adjust=False, workers=1).table
    assert {"agent.normalise=true", "agent.normalise=false"} <= set(table.index)

    Path("space.yaml").write_text("agent.entropy: {low: 0.001, high: 0.1}\n")
    assert main(["tune", *words, "space=space.yaml", "out=tuning", "trials=2"]) == 0
    assert pd.read_csv("tuning/trials.csv").validation_turns.notna().sum() == 2


def test_no_file_of_the_kit_knows_its_name():
    for folder in ("battleship", "agents", "envs", "configs"):
        for file in (*(ROOT / folder).rglob("*.py"), *(ROOT / folder).rglob("*.yaml")):
            assert "agent=a2c" not in file.read_text().lower()
            assert "a2c" not in file.name
