"""The report's grouping and statistics, on made-up runs whose truth is known."""

import csv
import io
import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import stats as scipy_stats

from battleship import BattleshipError, Rules
from battleship.agents.storage.run_folder import read_config
from battleship.cli import main
from battleship.experiments import stats
from battleship.experiments.report import Report
from battleship.experiments.runs import (
    choose_reference,
    find_runs,
    group_runs,
    new_labels,
    note_overrides,
)
from battleship.experiments.scores import GAME, EvalSet
from battleship.experiments.table import Table


def make_run(folder, overrides=None, reached=100, **settings):
    folder.mkdir(parents=True)
    config = {"seed": 0, "steps": 100, "env": {"width": 10}, "agent": {"gamma": 0.5}}
    (folder / "config.json").write_text(json.dumps(config | settings))
    curve = f"steps,seconds,validation_turns\n10,1,60\n{reached},2,50\n"
    (folder / "progress.csv").write_text(curve)
    if overrides is not None:
        note_overrides(folder, overrides)


def labels(folder):
    return {group.label: len(group.runs) for group in group_runs(find_runs(folder)[0])}


def test_labels_are_the_overrides_that_tell_groups_apart(tmp_path):
    make_run(tmp_path / "z", ["steps=100", "seed=0", "experiment=b"], mask=False)
    make_run(tmp_path / "y", ["steps=100", "seed=1", "experiment=b"], mask=False, seed=1, threads=2)
    make_run(tmp_path / "x", ["steps=100", "experiment=a"])
    assert labels(tmp_path) == {"experiment=b": 2, "experiment=a": 1}
    assert choose_reference(group_runs(find_runs(tmp_path)[0]), None).label == "experiment=b"


def test_runs_from_no_sweep_are_labelled_by_their_settings(tmp_path):
    make_run(tmp_path / "a", agent={"gamma": 0.9})
    make_run(tmp_path / "b")
    make_run(tmp_path / "c", env={"width": 8})
    make_run(tmp_path / "d", agent={"gamma": 0.5, "critic_phase": {"start": 1, "epochs": 2}})
    expected = ["agent.gamma=0.9", "default", "env.width=8", "agent.critic_phase=on"]
    assert labels(tmp_path) == dict.fromkeys(expected, 1)


def test_unfinished_and_damaged_runs_are_left_out_by_name(tmp_path):
    make_run(tmp_path / "good")
    make_run(tmp_path / "stopped", reached=50)
    make_run(tmp_path / "damaged", steps=None)
    note_overrides(tmp_path / "queued", [])
    runs, left_out = find_runs(tmp_path)
    assert [run.folder.name for run in runs] == ["good"]
    assert left_out.keys() == {"stopped", "damaged", "queued"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Say which folder"),
        (["my", "sweep"], "Give one folder"),
        (["nowhere"], "holds no runs"),
        (["a=b", "reference=defualt"], "Did you mean default"),
        (["a=b", "gmaes=5"], "Did you mean games"),
        (["a=b", "columns=[maen]"], "Did you mean mean"),
        (["--package", "env", "nowhere"], "holds no runs"),
        (["a=b"], "no finished run"),  # it has no checkpoint
    ],
)
def test_mistakes(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    make_run(tmp_path / "a=b/run")
    assert main(["report", *arguments, "adjust=false", "baselines=[]"]) == 2
    assert cause in capsys.readouterr().err


def report_of(folder, turns_of, **table):
    """A report in which each run took `turns_of(run)`, and lost its last game."""
    groups = group_runs(find_runs(folder)[0])

    def games(turns):
        return np.array([(0, at < len(turns), t, 0) for at, t in enumerate(turns, 1)], dtype=GAME)

    played = {run.folder: games(turns_of(run)) for group in groups for run in group.runs}
    played["den_sity"] = games([46, 50])
    table = Table(EvalSet(Rules(), 2), groups, played, groups[1].label, **table)
    return Report(groups, groups[1], [table], {})


def test_the_files_of_six_groups_with_awkward_labels(tmp_path):
    for number in range(6):
        for seed in range(2):
            folder = tmp_path / f"{number}-{seed}"
            make_run(folder, [f"+init=$\\a|{number}$"], seed=seed, init=str(number))
    files = report_of(tmp_path, lambda run: [40 + int(run.settings["init"]) + run.seed, 50]).files()
    rows = list(csv.DictReader(files["groups.csv"].decode().splitlines()))
    assert [float(row["mean"]) for row in rows] == [45.25 + number / 2 for number in range(6)]
    assert [row["difference"] for row in rows[:3]] == ["-0.5", "", "0.5"]
    assert [row["probability_of_improvement"] for row in rows[:4]] == ["0.875", "", "0.125", "0.0"]
    first = rows[0]
    assert (first["group"], first["unfinished"], first["env"]) == ("'+init=$\\a|0$", "2", "contest")
    assert (first["worst"], first["seeds_low"], first["difference_margin"]) == ("45.5", "", "")
    assert "| `+init=$\\a\\|0$` | 2 | 45.25 |" in files["report.md"].decode()
    assert len(files["curves.csv"].splitlines()) == 1 + 6 * 2 * 2
    latex = files["table.tex"].decode()
    assert r"+init=\$\textbackslash{}a\textbar{}1\$ & 2 & 45.75 &" in latex
    assert "\\midrule\nden\\_sity & - & 48.00" in latex
    assert files["curves.pdf"].startswith(b"%PDF")
    assert b"den_sity" in files["curves.svg"]
    assert Image.open(io.BytesIO(files["curves.png"])).width > 1000


@pytest.fixture
def no_curves(monkeypatch):
    """Drawing takes most of a small report's time."""
    monkeypatch.setattr("battleship.experiments.report.draw_curves", lambda *_: {})


@pytest.mark.usefixtures("no_curves")
def test_latex_marks_the_best_row_and_the_significant_differences(tmp_path):
    means = {"near": 49.9, "base": 50, "far": 60}
    for name in means:
        for seed in range(3):
            make_run(tmp_path / f"{name}{seed}", [f"x={name}"], seed=seed, init=name)
    report = report_of(
        tmp_path,
        lambda run: [means[run.settings["init"]] + run.seed] * 2,
        chosen=["mean", "difference"],
    )
    lines = report.files()["table.tex"].decode().splitlines()
    assert "env=contest" in lines[3]
    assert lines[5] == r"group & mean & vs reference \\"
    assert lines[7:10] == [  # Student's t with 4 degrees of freedom: 2.776 * sqrt(2 / 3)
        r"\textbf{x=near} & \textbf{50.90} & \textbf{$-$0.10 $\pm$ 2.27} \\",
        r"x=base & 51.00 & - \\",
        r"x=far & 61.00 & +10.00 $\pm$ 2.27$^{*}$ \\",
    ]


def test_labels_are_given_in_pairs_or_in_order():
    old = ["reward=shaped", "reward=a.py:f", "density"]
    assert [*new_labels(old, ["a.py:f:Mine: new", "density:D"], 2).values()] == [
        old[0],
        "Mine: new",
        "D",
    ]
    assert [*new_labels(old, ["A", "B"], 2).values()] == ["A", "B", "density"]
    for items in (["A"], ["shapd:A", "a.py:f:B"], ["shaped:density"]):
        with pytest.raises(BattleshipError, match="labels="):
            new_labels(old, items, 2)


@pytest.mark.usefixtures("no_curves")
def test_other_rules_a_benchmarks_return_and_an_edited_module(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path])
    Path("report_obs.py").write_text("def seen(planes):\n    return planes\n")
    words = ["env=small", "obs=report_obs:seen", "steps=256", "agent.envs=32"]
    words += ["validation.games=2", "validation.times=1", "validation.adjust=false"]
    assert main(["train", *words, "out=s/run"]) == 0

    def report(*more):
        words = ["code=report_obs", "games=4", "adjust=false", "workers=1", "baselines=[scan]"]
        assert main(["report", "s", *words, *more]) == 0
        return list(csv.DictReader(Path("s/report/groups.csv").read_text().splitlines()))

    small, pobax = report("env=[small,pobax]", "labels=[Mine]", "columns=[return]")
    assert [(row["group"], row["env"]) for row in (small, pobax)] == [
        ("Mine", "small"),
        ("Mine", "pobax"),
    ]
    assert float(pobax["benchmark_return"]) == 101 - float(pobax["mean"])
    assert small["benchmark_return"] == ""
    assert "maps, env=pobax." in capsys.readouterr().out

    assert report()[0]["mean"] == small["mean"]
    Path("report_obs.py").write_text("def seen(planes):\n    return planes[:, :, ::-1, ::-1]\n")
    del sys.modules["report_obs"]  # as in a new process
    assert report()[0]["mean"] != small["mean"]


def test_the_interquartile_mean_drops_whole_runs_as_rliable_does():
    means = [stats.interquartile_mean(np.array([1, 2, 6, 7, 90.0][:runs])) for runs in (3, 4, 5)]
    assert means == [3, 4, 5]


def test_a_copied_run_is_no_second_seed(tmp_path):
    make_run(tmp_path / "a")
    make_run(tmp_path / "b", seed=1)
    shutil.copytree(tmp_path / "a", tmp_path / "a copy")
    assert labels(tmp_path) == {"default": 2}
    assert "repeats a" in find_runs(tmp_path)[1]["a copy"]


def test_keys_added_since_a_release_split_no_group(tmp_path):
    old = Path(__file__).parents[1] / "fixtures/run-format-1"
    shutil.copytree(old, tmp_path / "old")
    shutil.copytree(old, tmp_path / "new")
    today = asdict(read_config(old)) | {"seed": 1}
    today["validation"]["adjust"] = True
    assert len(today) > len(json.loads((old / "config.json").read_text()))
    (tmp_path / "new/config.json").write_text(json.dumps(today))
    assert labels(tmp_path) == {"default": 2}


def test_the_bootstrap_and_the_chance_of_improvement_agree_with_scipy():
    random = np.random.default_rng(0)
    scores, reference = random.integers(40, 50, (2, 30)).astype(float)
    expected = scipy_stats.bootstrap([scores], np.mean, method="percentile", random_state=random)
    assert stats.bootstrap_interval(scores) == pytest.approx(expected.confidence_interval, abs=0.1)
    wins = scipy_stats.mannwhitneyu(reference, scores).statistic
    assert stats.probability_of_improvement(scores, reference) == pytest.approx(wins / 900)


def simulate(random, runs, maps, seed_sd, mean=45):
    return mean + random.normal(0, seed_sd, (runs, 1)) + maps + random.normal(0, 7, (runs, 200))


def test_the_seed_deviation_leaves_out_the_maps_and_the_luck():
    random = np.random.default_rng(0)
    turns = simulate(random, 4000, random.normal(0, 5, 200), seed_sd=0.3)
    assert turns.mean(axis=1).std() > 0.55
    assert stats.seed_deviation(turns) == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize(("seed_sd", "taste_sd"), [(3, 0), (0, 10)])
def test_the_difference_covers_the_truth_whether_seeds_or_maps_vary(seed_sd, taste_sd):
    random, covered = np.random.default_rng(0), 0
    for _ in range(500):
        one, other = (
            simulate(random, 3, random.normal(0, taste_sd, 200), seed_sd, mean) for mean in (47, 45)
        )
        low, high = stats.difference(one, other).interval
        covered += low <= 2 <= high
    assert 0.93 < covered / 500 < 0.99
