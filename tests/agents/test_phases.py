"""The critic's phase, a mix of rules, and what a run says and logs."""

import csv
import signal
import warnings
from dataclasses import replace

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from battleship import BattleshipError, Result, Rules, make_player
from battleship.agents.storage.checkpoint import load_checkpoint
from battleship.agents.training.phases import plan_phases, warn_if_reward_is_hidden
from battleship.agents.training.run import Stopped, train
from battleship.agents.training.validation import Validator
from battleship.support.errors import BattleshipWarning

SOON = "agent.critic_phase.start=512"
WIDE = Rules(7, 4, (4, 2))


def logged(folder, tag):
    with (folder / "metrics.csv").open(newline="") as file:
        return {int(r["step"]): float(r["value"]) for r in csv.DictReader(file) if r["tag"] == tag}


def stop_at(steps):
    return lambda _, progress, __: progress.steps >= steps and signal.raise_signal(signal.SIGINT)


def test_each_phase_has_its_own_teachers_and_schedule(configure, tmp_path):
    spec = configure(SOON, "steps=1536", "agent.critic_phase.rate_factor=0.5", out=tmp_path)
    train(spec.config, spec.parts)
    assert logged(tmp_path, "schedule/stage") == {256: 0, 512: 0} | dict.fromkeys(
        (768, 1024, 1280, 1536), 1
    )
    assert list(logged(tmp_path, "loss/occupancy")) == list(logged(tmp_path, "loss/value"))
    assert list(logged(tmp_path, "loss/occupancy")) == [256, 512]
    rates = list(logged(tmp_path, "schedule/learning_rate").values())
    assert np.divide(rates, spec.config.agent.learning_rate) == pytest.approx(
        [1 / 2, 0, 3 / 8, 2 / 8, 1 / 8, 0]
    )


def test_the_critic_takes_over_the_policy_as_it_is(configure, tmp_path):
    heatmaps = []
    for name, words in {"a": ["steps=512"], "b": ["agent.critic_phase.rate_factor=1e-30"]}.items():
        spec = configure(SOON, *words, out=tmp_path / name)
        last = train(spec.config, spec.parts)[0] / "last.safetensors"
        heatmaps.append(make_player(last, 0, spec.config.env).heatmap([(1, 1, Result.HIT)]))
    assert heatmaps[0].max() > 1.2 / 24
    assert heatmaps[1] == pytest.approx(heatmaps[0], abs=1e-4)


def test_the_games_in_progress_go_on_under_the_critic(configure, tmp_path):
    """In new games no one has won after one turn, and every game would be at the same turn."""
    spec = configure(SOON, "agent.critic_phase.rollout=1", "steps=544", out=tmp_path)
    train(spec.config, spec.parts)
    results = load_checkpoint(tmp_path / "resume.safetensors").state["games/results"]
    assert len(set(results.count_nonzero(1).tolist())) > 3
    assert 544 in logged(tmp_path, "train/turns")


def test_a_short_run_neither_needs_a_value_nor_speaks_of_one(configure, monkeypatch):
    monkeypatch.delattr("battleship.luck.value_for")
    with warnings.catch_warnings(action="error"):
        assert len(plan_phases(configure("steps=20000").config)) == 1


@pytest.mark.parametrize("words", ["placer=edges", "frozen_map=true", "env=sea-battle"])
def test_with_no_value_one_line_says_that_the_first_phase_gets_all_the_steps(configure, words):
    config = configure(SOON, words).config
    if words == "env=sea-battle":
        config = replace(config, env=Rules(10, 10, (4, 3, 3, 2, 2, 2, 1, 1, 1, 1), touching=False))
    with pytest.warns(BattleshipWarning, match="All the steps go to the first phase") as said:
        (phase,) = plan_phases(config)
    assert (len(said), phase.end, phase.schedule) == (1, 1024, (0, 1024))


@pytest.mark.parametrize(
    "words", ["reward=sparse", f"reward.sink=2 {SOON}", "reward=sparse agent.critic=posterior"]
)
def test_a_hidden_reward_gets_the_words_that_uncover_it(configure, words):
    def warn(*more):
        config = configure(*words.split(), *more).config
        warn_if_reward_is_hidden(config, phases := plan_phases(config))
        return phases

    with pytest.warns(BattleshipWarning, match="hidden by the occupancy head") as said:
        warn()
    with warnings.catch_warnings(action="error"):
        (phase,) = warn(*str(said[0].message).partition("add: ")[2].split())
    assert (phase.has_critic, phase.agent.occupancy_weight) == (False, 0)


def test_reward_only_has_no_label(assemble):
    assert set(assemble("experiment=reward-only").env.observe()) == {"planes", "mask"}


def test_the_csv_file_tensorboard_and_the_callback_agree_after_a_kill(configure, tmp_path):
    spec, told = configure("validation.times=2", out=tmp_path), {}

    def on_metrics(step, metrics):
        for tag, value in metrics.items():
            told.setdefault(tag, {})[step] = value

    with pytest.raises(Stopped):
        train(spec.config, spec.parts, watch=stop_at(512), on_metrics=on_metrics)
    with (tmp_path / "metrics.csv").open("ab") as file:  # logged after the last save
        file.write(b"768,loss/lost,1.0\r\n10")
    train(spec.config, spec.parts, resume=True, on_metrics=on_metrics)
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert set(told) == set(events.Tags()["scalars"]) >= {"validation/turns", "loss/policy"}
    for tag, values in told.items():
        assert logged(tmp_path, tag) == values
        assert {e.step: e.value for e in events.Scalars(tag)} == pytest.approx(values, rel=1e-5)
    assert not logged(tmp_path, "loss/lost")


def test_a_mix_trains_on_each_set_of_rules_and_resumes_exactly(configure, tmp_path):
    spec = configure(SOON, "steps=1536")
    whole, broken = (
        replace(spec.config, more_envs=(WIDE,), out=str(tmp_path / name)) for name in "ab"
    )
    train(whole, spec.parts)
    with pytest.raises(Stopped):
        train(broken, spec.parts, watch=stop_at(768))
    train(broken, spec.parts, resume=True)
    a, b = (load_checkpoint(tmp_path / name / "resume.safetensors") for name in "ab")
    torch.testing.assert_close(a.weights, b.weights, rtol=0, atol=0)
    for games, cells in (("games", 25), ("games1", 28)):
        assert a.state[f"{games}/results"].shape == (32, cells)
        assert a.state[f"{games}/results"].any()
    assert a.rebuild(rules=WIDE)[1] == []
    assert "trained for other rules" in a.rebuild(rules=Rules(6, 6, (2,)))[1][0]


def test_a_flat_network_refuses_a_mix_of_sizes(configure, tmp_path):
    spec = configure("network=mlp", out=tmp_path / "run")
    with pytest.raises(BattleshipError, match="fits one board size"):
        train(replace(spec.config, more_envs=(WIDE,)), spec.parts)


def test_a_short_run_does_not_wait_for_a_value_to_validate_with(configure, monkeypatch):
    monkeypatch.delattr("battleship.luck.value_for")
    monkeypatch.setattr("battleship.luck.seconds_to_learn", lambda _: 30.0)
    spec = configure("validation.adjust=true", "steps=20000")
    with pytest.warns(BattleshipWarning, match="plain turns.*longer than this run"):
        assert Validator(spec.config, spec.parts).measure == "validation_turns"
