"""`battleship tune`."""

import csv
import errno
import re
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest

from battleship import BattleshipError
from battleship.cli import main

optuna = pytest.importorskip("optuna")
from battleship.experiments import tuning  # noqa: E402


def trials(folder):
    return list(csv.DictReader(Path(folder, "trials.csv").read_text().splitlines()))


@pytest.mark.slow
def test_a_study_prunes_and_goes_on_after_a_stop(tiny, monkeypatch, capsys):
    Path("s.yaml").write_text("agent:\n  learning_rate: {low: 1e-5, high: 0.05, log: true}\n")
    command = ["tune", "space=s.yaml", *tiny, "steps=1024", "validation.times=2", "out=t"]
    assert main([*command, "trials=1"]) == 0
    with monkeypatch.context() as patch:
        train, stop = tuning.run_training, lambda *_: signal.raise_signal(signal.SIGINT)
        patch.setattr(tuning, "run_training", lambda spec, _: train(spec, stop))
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
    assert row["obs"] in ("deduced", "ships")


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ("agent.gama: [0.1, 0.2]", "Did you mean agent.gamma"),
        ("agent.gamma: {low: 0.5, hihg: 0.9}", "Did you mean agent.gamma.high"),
        ("agent.gamma: {low: 0.9, high: 0.5}", "low=0.9, high=0.5"),
        ("reward: [shaped, sprase]", "Did you mean sparse"),
        ("agent.gamma: {low: 0.5, high: 1.5}", "agent.gamma.*not 1.5"),
        ("steps: 5", "list of choices"),
        ("", "no key"),
    ],
)
def test_a_bad_space_is_named_and_leaves_nothing(space, message, capsys):
    Path("s.yaml").write_text(space)
    assert main(["tune", "space=s.yaml", "out=t"]) == 2
    assert re.search(message, capsys.readouterr().err)
    assert not Path("t").exists()


@pytest.fixture
def configs(monkeypatch):
    """The config of each trial. None trains, and one with agent.gamma above 0.5 fails."""
    configs = []

    def train(spec, watch):
        configs.append(spec.config)
        if spec.config.agent["gamma"] > 0.5:
            raise BattleshipError("It diverged.")
        return SimpleNamespace(best_turns=40.0)

    monkeypatch.setattr(tuning, "run_training", train)
    monkeypatch.setattr(tuning, "read_run", lambda _: SimpleNamespace(turns=[40.0]))
    return configs


def tune(space, count):
    Path("s.yaml").write_text(space)
    return main(["tune", "space=s.yaml", "out=t", f"trials={count}"])


def test_a_key_is_drawn_only_for_the_method_that_has_it(configs):
    assert tune("agent: [ppo, dqn]\nagent.clip: [0.1]\nagent.gamma: [0.5]", 5) == 0
    assert {(row["agent"], row["agent.clip"], row["note"]) for row in trials("t")} == {
        ("ppo", "0.1", ""),
        ("dqn", "", ""),
    }


def test_ranges_and_choices_keep_their_kind_and_failures_are_not_hidden_from_the_sampler(configs):
    space = "agent.gamma: {low: 0, high: 1, step: 0.1}\nsteps: {low: 1e4, high: 1e5}\n"
    assert tune(space + "reward.turn: [-1]", 5) == 0
    assert len({config.steps for config in configs}) == 5
    assert {config.agent["gamma"] for config in configs} < {tenth / 10 for tenth in range(11)}
    assert {row["reward.turn"] for row in trials("t")} == {"-1"}
    storage = optuna.storages.JournalStorage(tuning.JournalFileBackend("t/study.log"))
    states = {
        trial.state.name for trial in optuna.load_study(study_name=None, storage=storage).trials
    }
    assert states == {"COMPLETE", "PRUNED"}


def test_a_study_outlives_a_kill_and_a_full_disk(configs, monkeypatch, capsys):
    def full(*_):
        raise BattleshipError("Cannot write.") from OSError(errno.ENOSPC, "No space")

    assert tune("seed: [1, 2]\nagent.gamma: [0.5]", 1) == 0
    Path("t/study.log.lock").symlink_to("t/study.log")
    with Path("t/study.log").open("a") as journal:
        journal.write('{"op_code": 4, "wor')
    with monkeypatch.context() as patch:
        patch.setattr(tuning, "run_training", full)
        assert tune("seed: [1, 2]\nagent.gamma: [0.5]", 3) == 2
    assert len(trials("t")) == 1
    assert tune("seed: [1, 2]\nagent.gamma: [0.5]", 3) == 0
    assert [row["note"] for row in trials("t")] == [""] * 3
