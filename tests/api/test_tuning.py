"""`battleship tune`."""

import csv
import signal
from pathlib import Path

import pytest

from battleship.agents.training.callbacks import Chores
from battleship.cli import main

pytest.importorskip("optuna")


def trials(folder):
    return list(csv.DictReader(Path(folder, "trials.csv").read_text().splitlines()))


def test_a_study_prunes_and_goes_on_after_a_stop(tiny, monkeypatch, capsys):
    Path("s.yaml").write_text("agent:\n  learning_rate: {low: 1e-5, high: 0.05, log: true}\n")
    command = ["tune", "space=s.yaml", *tiny, "steps=1024", "validation.times=2", "out=t"]
    assert main([*command, "trials=1"]) == 0
    with monkeypatch.context() as patch:
        patch.setattr(Chores, "_log", lambda _: signal.raise_signal(signal.SIGINT))
        assert main([*command, "trials=8"]) == 130
    begun = set(Path("t").glob("trial_*"))
    assert (len(trials("t")), len(begun)) == (1, 2)

    assert main([*command, "trials=8"]) == 0
    rows = trials("t")
    assert [row["trial"] for row in rows] == list("12345678")
    assert {Path("t", row["run"]) for row in rows[:2]} == begun
    pruned = [row for row in rows if row["note"] == "pruned at validation 1"]
    assert pruned
    assert len(Path("t", pruned[0]["run"], "progress.csv").read_text().splitlines()) < 3
    best = min((r for r in rows if not r["note"]), key=lambda r: float(r["validation_turns"]))
    assert f"The best is trial {best['trial']}" in capsys.readouterr().out.splitlines()[-3]

    assert main([*command, "reward=sparse"]) == 2
    assert "other settings" in capsys.readouterr().err


def test_the_example_space_runs(tiny):
    assert main(["tune", "space=space.yaml", *tiny, "trials=1", "out=t"]) == 0
    (row,) = trials("t")
    assert row["network.layers"] in "123"
    assert row["reward"] in ("shaped", "sparse")


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ("agent.gama: [0.1, 0.2]", "Did you mean agent.gamma"),
        ("agent.gamma: {low: 0.5, hihg: 0.9}", "Did you mean agent.gamma.high"),
        ("agent.gamma: {low: 0.9, high: 0.5}", "low=0.9, high=0.5"),
        ("steps: 5", "list of choices"),
        ("", "no key"),
    ],
)
def test_a_bad_space_is_named_and_leaves_nothing(space, message, capsys):
    Path("s.yaml").write_text(space)
    assert main(["tune", "space=s.yaml", "out=t"]) == 2
    assert message in capsys.readouterr().err
    assert not Path("t").exists()
