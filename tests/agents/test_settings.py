"""Every key counts or is refused; defaults that follow; a mix of rules; what a run logs."""

import csv
import json
import signal
from dataclasses import replace

import pandas as pd
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import battleship
from battleship import BattleshipError, Rules, generate_maps, save_maps
from battleship.agents import DQN, Distill
from battleship.agents.networks.memory import SumMemory
from battleship.agents.storage.checkpoint import load_checkpoint
from battleship.agents.training import run as training
from battleship.agents.training.run import Stopped, train
from battleship.agents.training.validation import Validator
from battleship.cli import main
from battleship.compose.composing import Lookup
from battleship.envs import Reward
from battleship.experiments.run_spec import spec_from_overrides
from battleship.support.errors import BattleshipWarning

WIDE = Rules(7, 4, (4, 2))


def logged(folder, tag):
    with (folder / "metrics.csv").open(newline="") as file:
        return {int(r["step"]): float(r["value"]) for r in csv.DictReader(file) if r["tag"] == tag}


def stop_at(steps):
    return lambda _, progress, __: progress.steps >= steps and signal.raise_signal(signal.SIGINT)


class Done(BaseException):
    """Carries the final weights out of a run."""


class Unlogged:
    """Stands in for the log, whose baselines and pictures take longer than a tiny run."""

    def __init__(self, *_):
        pass

    def __getattr__(self, _):
        return lambda *_: None


OTHER_WORDS = {"optimiser": "adam", "near": "shots", "centre": "mean", "teacher": "posterior"}
OTHER_NUMBERS = {"width": 64, "clip": 1e-3, "max_grad_norm": 1e-3, "huber": 0.01, "context": 2}
OTHER_NUMBERS |= {"max_precond_dim": 2, "heads": 2, "epochs": 2, "epsilon_end": 0.5}


def another(key, value):
    """A value for this key that differs from its own."""
    if isinstance(value, bool):
        return str(not value).lower()
    if isinstance(value, str):
        return OTHER_WORDS[key] if value != OTHER_WORDS[key] else "hits"
    if key in OTHER_NUMBERS:
        return OTHER_NUMBERS[key]
    if isinstance(value, int):
        return value // 2 or value + 1
    return value / 2 or 0.5


DQN_SIZES = "agent.warmup=64 agent.buffer=192 agent.target_every=4 agent.temperature=1e-4"
MEMORY = "obs=last network.width=32 agent.rollout=4"


@pytest.mark.parametrize(
    ("group", "words"),
    [
        ("agent", "agent=ppo"),
        ("agent", "agent=ppo agent.optimiser=adamw agent.occupancy_weight=1"),
        ("agent", f"agent=dqn {DQN_SIZES} agent.epsilon_share=0.8"),
        ("agent", "agent=distill agent.teacher=density"),
        ("reward", "reward=shaped"),
        ("reward", "reward=classic mask=false"),
        *(("network", f"network={name}") for name in ("span", "local", "line", "cnn")),
        ("network", "network=mlp"),
        *(
            ("network", f"network={name} {MEMORY}")
            for name in ("gru", "lstm", "sum", "transformer")
        ),
    ],
    ids=lambda text: text[:24],
)
def test_every_key_changes_the_final_weights_or_is_refused(
    configure, tmp_path, monkeypatch, group, words
):
    def finish(run):
        raise Done(torch.cat([weight.detach().flatten() for weight in run.network.parameters()]))

    monkeypatch.setattr(training, "RunLogger", Unlogged)
    monkeypatch.setattr(training.Run, "_validate", finish)
    monkeypatch.setattr(training.Run, "_save", lambda run: setattr(run, "_saved_at", 0))
    base = ["agent.envs=16", "agent.minibatch=64", "steps=384", *words.split()]

    def final_weights(name, *more):
        spec = configure(*base, *more, "validation.games=2", out=tmp_path / name)
        with pytest.raises(Done) as done:
            train(spec.config, spec.parts, spec.teacher.check if spec.teacher else None)
        return done.value.args[0]

    usual, values = final_weights("usual"), dict(getattr(configure(*base).config, group))
    assert final_weights("again").equal(usual)
    values.pop("name", None)
    if group == "agent" and values["optimiser"] == "adamw":
        values = {key: values[key] for key in ("weight_decay", "max_precond_dim", "occupancy_gain")}
    for key, value in values.items():
        word = f"{group}.{key}={another(key, value)}"
        try:
            changed = final_weights(key, word)
        except BattleshipError as error:
            assert f"{group}.{key} would have no effect" in str(error), word  # noqa: PT017
        else:
            assert not changed.equal(usual), word


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("network=cnn network.heads=7", "has no option heads"),
        ("agent.optimiser=soap agent.weight_decay=0.1", "it needs agent.optimiser=soapw"),
        ("reward=sparse reward.turn=-4", "it needs a second term"),
        ("reward.repeat=-1", "it needs mask=false"),
        ("reward.sink=1 env.sinks=silent reward=hits", "announce a sink"),
        ("agent=distill reward=sparse", "a reward could have no effect"),
        ("agent=distill reward.hit=2", "a reward could have no effect"),
        ("placer=edges reward.luck_free=true", "don't hold with placer"),
        ("reveal=true reward.luck_free=true", "don't hold with reveal"),
        ("env=sea-battle reward.potential=1", "no value"),
        ("agent.critic=posterior", "reward=shaped pays what the critic did"),
        ("agent.critic_phase=null", "write reward=hits"),
        ("agent.critic_phase.start=9", "write reward=hits"),
        ("agent.luck_free=false", "Write reward.luck_free"),
        ("expected_hits=true", "reward.luck_free=true"),
        ("agent=dqn agent.advantage_penalty=1", "Drop it"),
    ],
)
def test_a_key_that_cannot_count_gets_one_line(tmp_path, capsys, words, message):
    assert main(["train", *words.split(), "steps=9", f"out={tmp_path / 'run'}"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "run").exists()


def test_a_file_may_spell_out_the_defaults_but_not_set_an_idle_key(tmp_path, capsys):
    assert main(["train", "--cfg", "job"]) == 0
    (file := tmp_path / "all.yaml").write_text(text := capsys.readouterr().out)
    assert spec_from_overrides([f"experiment={file}"]).config == spec_from_overrides([]).config
    file.write_text(text.replace("near: hits", "near: shots"))
    with pytest.raises(BattleshipError, match=r"reward\.near would have no effect"):
        spec_from_overrides([f"experiment={file}"])


@pytest.mark.parametrize(
    ("words", "potential", "luck_free"),
    [
        ("", 1, True),
        ("placer=sequential", 1, True),
        ("placer=uniform", 1, False),
        ("frozen_map=true", 1, False),
        ("experiment=self-play", 1, False),
        ("env=sea-battle", 0, True),
        ("env=[contest,sea-battle] placer=uniform", 0, False),
    ],
)
def test_shaped_takes_what_holds(words, potential, luck_free):
    reward = spec_from_overrides(words.split()).config.reward
    assert (reward["potential"], reward["luck_free"]) == (potential, luck_free)


def test_a_default_that_follows_is_printed_and_stored(tiny, tmp_path, capsys):
    assert main(["train", *tiny, "reward=hits", "agent.gae_lambda=0.9", f"out={tmp_path}"]) == 0
    printed = capsys.readouterr().out
    stored = json.loads((tmp_path / "config.json").read_text())["agent"]
    assert stored["gamma"] < spec_from_overrides([]).config.agent["gamma"]
    assert stored["gae_lambda"] == 0.9
    assert "pays turn -1, hit 1, with the luck left in" in printed
    assert f"agent.gamma={stored['gamma']}" in printed
    assert "gae_lambda" not in printed


def test_the_users_own_files_win_over_what_follows(tmp_path):
    (file := tmp_path / "mine.yaml").write_text("defaults: [ppo, _self_]\ngamma: 0.99\n")
    assert spec_from_overrides([f"agent={file}", "reward=hits"]).config.agent["gamma"] == 0.99


@pytest.mark.parametrize("reward", [{"sink": 2}, Reward(sink=2)])
def test_terms_from_python_differ_from_hits(reward):
    config = spec_from_overrides([], keywords={"reward": reward}).config
    assert Reward(**config.reward) == Reward(sink=2)


@pytest.mark.parametrize("base", [DQN, Distill])
def test_a_subclass_gets_its_algorithms_defaults(base):
    ours = spec_from_overrides([f"agent={base.defaults}"]).config
    mine = spec_from_overrides([], keywords={"agent": type("Mine", (base,), {})}).config
    assert (mine.steps, mine.reward) == (ours.steps, ours.reward)
    assert mine.agent == ours.agent | {"name": mine.agent["name"]}


def test_a_subclass_in_a_bare_primary_config_gets_them_too(tmp_path):
    (tmp_path / "mine.py").write_text("from battleship.agents import DQN\nclass Mine(DQN): pass\n")
    (tmp_path / "bare.yaml").write_text(f"agent: {{name: '{tmp_path}/mine.py:Mine', gamma: 0.1}}")
    mine = spec_from_overrides([], Lookup(tmp_path, "bare")).config
    assert (mine.steps, mine.agent["gamma"]) == (
        spec_from_overrides(["agent=dqn"]).config.steps,
        0.1,
    )


def test_a_function_that_makes_a_memory_gets_a_memorys_defaults():
    mine = spec_from_overrides([], keywords={"network": lambda inputs: SumMemory(inputs, 8)})
    assert mine.config.agent == spec_from_overrides(["network=gru"]).config.agent


@pytest.mark.parametrize("agent", ["ppo", "dqn", "distill"])
def test_quick_suits_every_algorithm(agent):
    assert spec_from_overrides(["experiment=quick", f"agent={agent}"]).config.steps == 128_000


def test_a_turn_cap_sets_no_record(tiny, tmp_path):
    run = battleship.train(overrides=[*tiny, "max_turns=5"], out=tmp_path, progress=False)
    assert max(logged(tmp_path, "train/turns").values()) == 5
    assert run.best_turns > 9  # the best possible play needs more


def test_a_curriculum_that_is_given_more_steps_goes_on_learning(tiny, tmp_path):
    words = [*tiny, "curriculum=[{width:4,height:4,fleet:[2],share:0.5}]"]
    battleship.train(overrides=words, out=tmp_path, progress=False)
    battleship.train(resume=tmp_path, steps=4096, progress=False)
    rates = logged(tmp_path, "schedule/learning_rate")
    assert [step for step, rate in rates.items() if rate == 0] == [1024, 4096]


def test_a_resume_whose_map_file_has_changed_is_refused(tiny, tmp_path):
    file, rules = tmp_path / "maps.json", Rules(5, 5, (3, 2))
    save_maps(file, generate_maps(3, 0, rules))
    run = battleship.train(overrides=tiny, maps=file, out=tmp_path / "run", progress=False)
    file.unlink()
    save_maps(file, generate_maps(3, 1, rules))
    with pytest.raises(BattleshipError, match="has changed since the run began"):
        battleship.train(resume=run, steps=2048, progress=False)


@pytest.mark.parametrize(
    "how", [{"lineterminator": "\r\n"}, {"encoding": "utf-8-sig", "quoting": 1}, {"sep": ";"}]
)
def test_a_resume_loses_no_row_of_metrics_that_were_saved_again(tiny, tmp_path, how):
    battleship.train(overrides=tiny, out=tmp_path, progress=False)
    before = pd.read_csv(file := tmp_path / "metrics.csv")
    before.to_csv(file, **how)
    if "sep" in how:
        saved = file.read_bytes()
        with pytest.raises(BattleshipError, match="its rows would be lost"):
            battleship.train(resume=tmp_path, steps=1280, progress=False)
        assert file.read_bytes() == saved
    else:
        battleship.train(resume=tmp_path, steps=1280, progress=False)
        pd.testing.assert_frame_equal(pd.read_csv(file)[: len(before)], before)


def test_by_default_no_hidden_ship_is_a_label(assemble):
    assert set(assemble().env.observe()) == {"planes", "mask"}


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
    spec = configure("steps=1536")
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
    spec = configure("validation.adjust=true", "steps=20000", "reward=hits")
    with pytest.warns(BattleshipWarning, match="plain turns.*longer than this run"):
        assert Validator(spec.config, spec.parts).measure == "validation_turns"
