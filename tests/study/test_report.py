"""How a report groups runs, and the files that it writes."""

import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats as scipy_stats

from battleship import BattleshipError, Rules, generate_maps, save_maps
from battleship.cli import main
from battleship.commands.report import report
from battleship.experiments.comparison import GAME, Comparison
from battleship.experiments.report import Report
from battleship.experiments.runs import (
    Group,
    Member,
    choose_reference,
    find_runs,
    group_runs,
    new_labels,
    note_overrides,
)
from battleship.game.rules import PRESETS
from battleship.support.formats import upgrade


def make_run(folder, overrides=None, reached=100, **settings):
    folder.mkdir(parents=True)
    config = {"seed": 0, "steps": 100, "env": {"width": 10}, "agent": {"gamma": 0.5}}
    config |= {"reward": {"turn": -1}, "format_version": 2}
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
    make_run(tmp_path / "d", agent={"gamma": 0.5, "block": {"start": 1, "epochs": 2}})
    expected = ["agent.gamma=0.9", "default", "env.width=8", "agent.block=on"]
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

    played = {member: games(turns_of(member.run)) for group in groups for member in group.members}
    groups.append(Group("den_sity", [Member("den_sity", None)], is_baseline=True))
    played[groups[-1].members[0]] = games([46, 50])
    return Report(
        groups, [Comparison(Rules(), False, groups, played, groups[1].label, **table)], {}
    )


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
    assert r"+init=\$\textbackslash{}a\textbar{}1\$ & 2 & 45.75 (" in latex.replace(
        r"\allowbreak{}", ""
    )
    assert r"sity & - & 48.00 $\pm$ 25.41 & - \\" in latex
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
    found = report_of(
        tmp_path,
        lambda run: [means[run.settings["init"]] + run.seed] * 2,
        chosen=["mean", "difference"],
    )
    lines = found.files()["table.tex"].decode().splitlines()
    assert "env=contest" in lines[4]
    assert lines[6] == r"group & mean & vs reference \\"
    assert lines[8:11] == [  # Student's t with 4 degrees of freedom: 2.776 * sqrt(2 / 3)
        r"\textbf{x=near} & \textbf{50.90} & \textbf{$-$0.10 $\pm$ 2.27} \\",
        r"x=base & 51.00 & - \\",
        r"x=far & 61.00 & +10.00 $\pm$ 2.27{*} \\",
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
    words = ["env=small", "obs=report_obs:seen", "steps=256", "agent.envs=32", "reward=hits"]
    words += ["validation.games=2", "validation.times=1", "validation.adjust=false"]
    assert main(["train", *words, "out=s/run"]) == 0

    scoring = ["code=report_obs", "games=4", "adjust=false", "workers=1", "baselines=[scan]"]

    def scored(*more):
        assert main(["report", "s", *scoring, *more]) == 0
        return list(csv.DictReader(Path("s/report/groups.csv").read_text().splitlines()))

    small, pobax = scored("env=[small,pobax]", "labels=[Mine]", "columns=[return]")
    assert [(row["group"], row["env"]) for row in (small, pobax)] == [
        ("Mine", "small"),
        ("Mine", "pobax"),
    ]
    assert float(pobax["benchmark_return"]) == 101 - float(pobax["mean"])
    assert small["benchmark_return"] == ""
    assert "maps, env=pobax." in capsys.readouterr().out

    assert scored()[0]["mean"] == small["mean"]
    Path("report_obs.py").write_text("def seen(planes):\n    return planes[:, :, ::-1, ::-1]\n")
    del sys.modules["report_obs"]  # as in a new process
    assert main(["report", "s", *scoring]) == 2


def test_a_copied_run_is_no_second_seed(tmp_path):
    make_run(tmp_path / "a")
    make_run(tmp_path / "b", seed=1)
    shutil.copytree(tmp_path / "a", tmp_path / "a copy")
    assert labels(tmp_path) == {"default": 2}
    assert "repeats a" in find_runs(tmp_path)[1]["a copy"]


def test_a_run_of_an_earlier_recipe_joins_no_group_of_todays(tmp_path):
    old = Path(__file__).parents[1] / "fixtures/run-format-1"
    shutil.copytree(old, tmp_path / "old")
    today = upgrade("config", json.loads((old / "config.json").read_text()))
    del today["earlier_recipe"]
    for seed in (1, 2):
        shutil.copytree(old, tmp_path / f"new{seed}")
        (tmp_path / f"new{seed}/config.json").write_text(json.dumps(today | {"seed": seed}))
    assert labels(tmp_path) == {"default": 2, "earlier_recipe=on": 1}


@pytest.mark.usefixtures("no_curves")
def test_settings_that_no_label_shows_are_spelt_out(tmp_path):
    make_run(tmp_path / "a", ["steps=100", "reward=x"], reward={"turn": 0}, agent={"gamma": 0.9})
    make_run(tmp_path / "b", ["steps=100", "reward=y"])
    make_run(tmp_path / "c", ["steps=100", "mask=false"], mask=False)
    found = report_of(tmp_path, lambda run: [40, 50])
    assert repr(found).splitlines()[-2:] == [
        "All runs were trained with steps=100.",
        "reward=x has agent.gamma=0.9.",
    ]
    assert found.table.reward.to_dict()["reward=x"] == "hit 1, with the luck left in"
    line = "hit 1, with the luck left in`, and has `agent.gamma=0.5 reward.turn=-1"
    assert line in found.files()["report.md"].decode()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("rules", ["contest", "pobax"])
@pytest.mark.parametrize("label", ["PPO", "WIDE MAMMOTH MEMORY", "a_b.c=50% [x]&" * 7], ids=len)
def test_the_table_for_a_paper_fits_the_page(tmp_path, rules, label):
    random = np.random.default_rng(0)
    groups = [Group(f"{label} {n}", [Member("", None) for _ in range(n)]) for n in (4, 3, 1)]
    games = {member: np.zeros(200, GAME) for group in groups for member in group.members}
    for number, rows in enumerate(games.values()):
        rows["score"] = rows["return"] = random.normal(45 + 99 * (number < 4), 9, 200)
    table = Comparison(PRESETS[rules], True, groups, games, groups[1].label).latex()
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{table}\\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert "Overfull" not in (tmp_path / "paper.log").read_text("latin-1")


class InOrder:
    """Fires at the cells of a 6x6 board in a fixed order."""

    def __init__(self, seed):
        self.order = np.random.default_rng(seed).permutation(36).tolist()

    def next_move(self, result):
        self.turn = self.turn + 1 if result else 0
        return self.order[self.turn] % 6, self.order[self.turn] // 6

    def mean(self):
        """Worked out without playing."""
        maps = generate_maps(20, 0, "small", "report")
        cells = [[x + 6 * y for ship in board.ships for x, y in ship.cells] for board in maps]
        return np.mean([1 + max(map(self.order.index, each)) for each in cells])


TINY = ["env=small", "network=mlp", "steps=256", "agent.envs=32", "reward=sparse"]
TINY += ["validation.games=2", "validation.times=1", "validation.adjust=false"]
QUICK = {"games": 20, "adjust": False, "workers": 1, "progress": False}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Two groups of one run each."""
    folder = tmp_path_factory.mktemp("sweep")
    for obs in ("raw", "deduced"):
        assert main(["train", *TINY, f"obs={obs}", f"out={folder / obs}"]) == 0
    return folder


def test_players_in_memory_stand_beside_runs_and_are_never_cached(sweep, tmp_path):
    mine, out = [InOrder(seed) for seed in range(3)], tmp_path / "out"
    labelled = {"mine": mine, "PPO": sweep, "one run": sweep / "raw"}
    found = report(labelled, out=out, reference="density", **QUICK)
    table = found.table
    assert set(table.index) == {"mine", "PPO default", "PPO obs=raw", "one run"}
    assert table.loc["one run", "mean"] == table.loc["PPO obs=raw", "mean"]
    means = [player.mean() for player in mine]
    interval = scipy_stats.ttest_1samp(means, 0).confidence_interval()
    assert list(table.loc["mine", ["seeds_low", "seeds_high"]]) == pytest.approx(interval)
    assert table.loc["mine", "significant"]
    assert "hunt_target" in found._repr_html_()
    pd.testing.assert_frame_equal(table, pd.read_csv(out / "groups.csv", index_col="group"))

    mine[0].order = InOrder(1).order
    again = report(labelled, **QUICK).table.loc["mine", "mean"]
    assert again == pytest.approx(np.mean([player.mean() for player in mine]))
    assert again != pytest.approx(np.mean(means))


def test_a_second_report_takes_the_runs_scores_from_the_cache(sweep, monkeypatch):
    first = report(sweep, **QUICK).table
    assert (sweep / "report/table.tex").exists()
    played = []
    monkeypatch.setattr(
        "battleship.arena.schedule.each_game", lambda _, maps, *__: (played.append(m) for m in maps)
    )
    pd.testing.assert_frame_equal(report(sweep, **QUICK).table, first)
    assert played == []


def test_a_run_that_trained_on_the_reports_maps_is_refused(tmp_path):
    save_maps(tmp_path / "maps.json", generate_maps(20, 0, "small", "report"))
    assert main(["train", *TINY, f"maps={tmp_path}/maps.json", f"out={tmp_path}/s/run"]) == 0
    with pytest.raises(BattleshipError, match="run trained on these very maps"):
        report(tmp_path / "s", **QUICK)
    assert len(report(tmp_path / "s", seed=1, **QUICK).table) == 1


def test_a_player_listed_twice_is_one_seed():
    player = InOrder(0)
    with pytest.warns(UserWarning, match="leaves out a #2"):
        found = report({"a": [player, player], "density": "density"}, env="small", **QUICK)
    assert found.table.runs.to_dict() == {"density": 1, "a": 1}


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ({}, "Give a folder"),
        (["density"], "Give a folder"),
        ({"a": []}, "a has no players"),
        ({3: ["density"]}, "must be some text"),
        ({"a": ["density", "densty"]}, "Did you mean density"),
        ({"a": [7]}, "a #1 cannot play"),
        ({"a": "sweeps/none"}, "sweeps/none"),
    ],
)
def test_mistakes_in_python(runs, cause):
    with pytest.raises(BattleshipError, match=cause):
        report(runs, **QUICK)


def write_into(out, seed=0, **keys):
    report({"a": [InOrder(seed)]}, env="small", baselines=[], out=out, **QUICK, **keys)
    return {file.name: file.read_bytes() for file in out.iterdir() if file.is_file()}


@pytest.mark.parametrize("name", ["table.tex", "report.md", "runs.csv", "curves.png"])
@pytest.mark.parametrize("reported", [False, True])
def test_a_file_that_is_not_the_reports_own_is_never_replaced(tmp_path, name, reported):
    if reported:
        assert write_into(tmp_path) != write_into(tmp_path, seed=1)
    with (tmp_path / name).open("ab") as file:
        file.write(b"my work")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(BattleshipError, match=f"{name} has been edited.*overwrite=true"):
        write_into(tmp_path, seed=2)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    assert b"my work" not in write_into(tmp_path, overwrite=True).get(name, b"")


def test_a_report_without_its_hashes_is_kept_aside(tmp_path):
    first = write_into(tmp_path)
    (tmp_path / ".hashes.json").unlink()
    assert write_into(tmp_path, seed=1)["table.tex"] != first["table.tex"]
    assert [file.read_bytes() for file in tmp_path.glob("*/table.tex")] == [first["table.tex"]]
