"""Real sweeps of tiny runs. In this process, n_jobs=1 keeps one trainer for all the tests."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pandas as pd
import psutil
import pytest
from safetensors.numpy import load_file

from battleship import Rules, generate_maps, make_player
from battleship.arena.referee import play_games
from battleship.cli import main
from battleship.experiments import sweep as sweeps
from battleship.experiments.runs import find_runs

TINY = ["env=small", "network=mlp", "obs=raw", "validation.games=10", "validation.times=2"]
TINY += ["validation.adjust=false"]
SHORT = [*TINY, "steps=512", "agent.envs=32"]
SCORING = ["games=30", "workers=1", "adjust=false"]
YEAR = time.strftime("%Y")
OUT = "a=b, José (1)"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sweep(*overrides):
    return main(["train", "-m", "hydra.launcher.n_jobs=1", f"out={OUT}", *overrides])


def written(folder):
    return {file: file.stat().st_mtime_ns for file in folder.glob("*/last.safetensors")}


@pytest.mark.slow
def test_sweeps_add_up_in_one_folder_and_the_report_scores_them(tmp_path, monkeypatch, capsys):
    folder = tmp_path / OUT
    assert sweep(*SHORT, "seed=range(2)", "reward=shaped,sparse") == 0
    first = written(folder)
    assert sweep(*SHORT, "seed=0,1", "agent.gamma=0.99,0.9", "agent.gamma=0.9,0.99") == 0
    runs, left_out = find_runs(folder)
    assert (len(first), len(runs), left_out) == (4, 6, {})  # gamma=0.99 is the default again
    assert first.items() <= written(folder).items()
    assert list(tmp_path.iterdir()) == [folder]
    assert not [run for run in runs if "=" in run.folder.name]
    assert json.loads((runs[0].folder / "config.json").read_text())["threads"] == 1

    # The last job of a reused trainer learns exactly what a run of its own does.
    last = max(runs, key=lambda run: run.planned)
    assert main(["train", *last.overrides, "threads=1", "out=alone"]) == 0
    alone = load_file("alone/best.safetensors")
    swept = load_file(last.folder / "best.safetensors")
    assert all((swept[name] == alone[name]).all() for name in alone)

    monkeypatch.setattr(
        "battleship.experiments.report.draw_curves", lambda *_: {}
    )  # see test_report.py
    assert main(["report", OUT, *SCORING, "reference=sparse"]) == 0
    assert "The reference is reward=sparse" in capsys.readouterr().out
    table = (folder / "report/runs.csv").read_text()
    rows = {row["run"]: row for row in csv.DictReader(table.splitlines())}
    labels = {row["group"] for row in rows.values()}
    assert labels == {"reward=shaped", "reward=sparse", "agent.gamma=0.9"}
    rules = Rules(6, 6, (4, 3, 2))
    games = play_games(make_player("alone", rules=rules), generate_maps(30, 0, rules, "report"))
    mean = sum(game.turns for game in games) / 30
    assert float(rows[last.folder.name]["mean"]) == pytest.approx(mean, abs=1e-4)

    (last.folder / "best.safetensors").write_bytes(b"cut")
    assert main(["report", OUT, *SCORING, "checkpoint=last", "out=ends"]) == 0
    with (tmp_path / "ends/runs.csv").open() as file:
        row = next(row for row in csv.DictReader(file) if row["run"] == last.folder.name)
    player = make_player("alone/last.safetensors", rules=rules)
    games = play_games(player, generate_maps(30, 0, rules, "report"))
    assert float(row["mean"]) == pytest.approx(sum(game.turns for game in games) / 30, abs=1e-4)

    assert main(["report", OUT, *SCORING[:2], "checkpoint=last", "out=sharp"]) == 0
    assert "Luck-adjusted turns" in capsys.readouterr().out
    plain, sharp = (pd.read_csv(f"{out}/groups.csv", index_col=0) for out in ("ends", "sharp"))
    assert sharp.plain_mean.to_dict() == plain["mean"].to_dict() != sharp["mean"].to_dict()

    monkeypatch.setattr(
        "battleship.arena.schedule.each_game",
        lambda _, maps, *__: (pytest.fail("not cached") for _ in maps),
    )  # from here on, only the cache can answer
    assert main(["report", OUT, *SCORING]) == 0
    assert f"Left out {last.folder.name}" in capsys.readouterr().out
    kept = [line for line in table.splitlines() if last.folder.name not in line]
    assert (folder / "report/runs.csv").read_text().splitlines() == kept


def test_failed_jobs_are_all_named_and_the_rest_finish(tmp_path, capsys):
    assert sweep(*SHORT, "init=missing (1).safetensors,null", "reward=sprase,sparse") == 1
    errors = capsys.readouterr().err.splitlines()
    assert sum("Did you mean sparse" in line for line in errors) == 2
    assert sum("no checkpoint at missing (1).safetensors" in line for line in errors) == 1
    assert len(find_runs(tmp_path / OUT)[0]) == 1


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("sede=0,1", "Did you mean seed"),
        ("seed=range(100000000)", "10,000 jobs"),
        ("seed=interval(0,1)", "list of values"),
        ("reward=glob(none*)", "10,000 jobs"),
        ("seed=0,,1", "Cannot read"),
        ("seed", "Expected key=value"),
        ("resume=runs/a", "repeat its command"),
        ("hydra/launcher=slurm", "submitit_slurm"),
        ("hydra.launcher.jobs=1", "hydra.launcher.jobs"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(tmp_path, capsys, override, cause):
    assert main(["train", "-m", override]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@contextmanager
def running_sweep(tmp_path, *overrides):
    """A sweep in a process group of its own, once a run has begun, and that run's trainer."""
    command = [sys.executable, "-m", "battleship", "train", "-m", f"out={OUT}", *overrides]
    process = psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    try:
        while not (begun := written(tmp_path / OUT)):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        log = f"{next(iter(begun)).parent.name}.log"
        (trainer,) = [
            child
            for child in process.children(recursive=True)
            if any(file.path.endswith(log) for file in child.open_files())
        ]
        yield process, trainer
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.slow
def test_ctrl_c_saves_the_running_jobs_and_starts_no_more(tmp_path):
    overrides = [*TINY, "steps=1e9", "save_seconds=1e9", "seed=0,1,2", "hydra.launcher.n_jobs=2"]
    with running_sweep(tmp_path, *overrides) as (process, trainer):
        before = written(tmp_path / OUT)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=300)[1] == ""
    assert process.returncode == 130
    assert not trainer.is_running()
    assert not before.items() & written(tmp_path / OUT).items()
    assert not list((tmp_path / OUT).glob("seed-2*"))


KILLER = """
import os, signal
def paid(step, fatal):
    if fatal:
        os.kill(os.getpid(), signal.SIGKILL)
    return step.hit - 1.0
"""
DIES_ON_IMPORT = """
import os, signal
if os.environ["SEED"] == "is1":
    os.kill(os.getpid(), signal.SIGKILL)
def paid(step):
    return step.hit - 1.0
"""


@pytest.mark.slow
def test_under_submitit_a_lost_job_costs_no_other(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("submitit.Job._results_timeout_s", 1)  # how long it awaits a lost result
    monkeypatch.setenv("SEED", "")
    (tmp_path / "mine.py").write_text(DIES_ON_IMPORT)
    own = ["reward=mine.py:paid", "seed=0,1", "+hydra.job.env_set.SEED=is${seed}"]
    where = ["hydra/launcher=submitit_local", "hydra.launcher.submitit_folder=to-${seed}"]
    assert main(["train", "-m", *SHORT, *own, *where, f"out={OUT}"]) == 1
    assert {folder.name for folder in tmp_path.glob("to-*")} == {"to-0", "to-1"}
    assert "Its job was lost" in capsys.readouterr().err
    finished, left_out = find_runs(tmp_path / OUT)
    assert (len(finished), len(left_out)) == (1, 1)


def test_a_killed_job_costs_no_other(tmp_path, capsys):
    (tmp_path / "mine.py").write_text(KILLER)
    assert sweep(*SHORT, "reward=mine.py:paid", "reward.fatal=true,false") == 1
    assert "ended with status -9" in capsys.readouterr().err
    finished, left_out = find_runs(tmp_path / OUT)
    assert (len(finished), len(left_out)) == (1, 1)


@pytest.fixture
def planned(monkeypatch):
    """The jobs that sweeps hand to their launcher. None of them runs."""
    jobs = []
    monkeypatch.setattr(sweeps, "find_launcher", lambda _: lambda batch: jobs.extend(batch) or ())
    return jobs


@pytest.mark.parametrize(
    ("saved", "typed", "folder"),
    [
        ("out: here", "-m", "here"),
        ("hydra: {mode: MULTIRUN, sweep: {dir: 'at/${now:%Y}'}}", "mask=true", f"at/{YEAR}"),
        ("hydra: {sweep: {dir: there}}", "-m out=${env.width}/${now:%Y}", f"6/{YEAR}"),
        ("out: here", "-m hydra.sweep.dir=a=b", "a=b"),
    ],
)
def test_a_sweep_goes_where_it_is_told(tmp_path, planned, saved, typed, folder):
    (tmp_path / "paper.yaml").write_text(saved)
    main(["train", "experiment=paper.yaml", *typed.split(), *SHORT, "seed=0,1"])
    assert [job.folder.parent for job in planned] == [tmp_path / folder] * 2


def test_a_sweep_finds_the_users_groups_and_hydra_settings(tmp_path, planned):
    (tmp_path / "conf/experiment").mkdir(parents=True)
    (tmp_path / "conf/experiment/mine.yaml").write_text(
        "agent: {gamma: 0.25}\nhydra: {launcher: {n_jobs: 3}, sweeper: {params: {seed: '4,5'}}}"
    )
    main(["train", "-m", "hydra.searchpath=[file://conf]", "experiment=mine"])
    found = [(j.data["seed"], j.data["agent"]["gamma"], j.launcher["n_jobs"]) for j in planned]
    assert found == [(4, 0.25, 3), (5, 0.25, 3)]


def test_each_job_has_its_own_settings_of_hydra(planned, monkeypatch):
    monkeypatch.setenv("WHICH", "")
    words = ["hydra/launcher=submitit_slurm", "hydra.launcher.cpus_per_task=${threads}"]
    words += ["+hydra.job.env_set.WHICH=job${hydra:job.num}"]
    main(["train", "-m", *words, "steps=100,200", "threads=${steps}"])
    assert [job.launcher["cpus_per_task"] for job in planned] == [100, 200]
    assert [job.environment for job in planned] == [{"WHICH": "job0"}, {"WHICH": "job1"}]
