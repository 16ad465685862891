"""Hydra's own flags, and users' YAML files."""

import json
import os
import re
import time
from dataclasses import asdict
from pathlib import Path

import hydra
import numpy as np
import pytest
import yaml

from battleship.cli import main
from battleship.compose.composing import Lookup, compose_data
from battleship.experiments.run_spec import spec_from_overrides
from battleship.game.rules import Rules, as_rules
from battleship.support.errors import BattleshipWarning
from battleship.support.schema import parse

EXPERIMENT = "# @package _global_\n# Très court\nsteps: 77\nagent:\n  gamma: 0.25\n"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize(
    "words",
    [
        ["--config-dir", "conf", "experiment=mine"],
        ["-cd", "conf", "+experiment=mine"],
        ["hydra.searchpath=[file://conf]", "experiment=mine"],
        ["--config-dir=conf", "--config-name", "whole"],
        ["--config-path", "conf", "-cn", "whole.yaml"],
        ["experiment=conf/experiment/mine.yaml"],
    ],
)
def test_cfg_job_shows_the_users_files_and_trains_nothing(words, capsys):
    write("conf/experiment/mine.yaml", EXPERIMENT)
    write("conf/whole.yaml", "defaults: [train, _self_, override experiment: mine]\n")
    assert main(["train", "seed=3", "--cfg", "job", *words]) == 0
    shown = yaml.safe_load(capsys.readouterr().out)
    assert (shown["steps"], shown["agent"]["gamma"], shown["seed"]) == (77, 0.25, 3)
    assert not Path("runs").exists()


def test_other_commands_take_the_users_groups():
    write("conf/env/pond.yaml", "defaults: [contest, _self_]\nwidth: 3\nfleet: [2]\n")
    assert main(["maps", "-cd", "conf", "env=pond", "count=1", "out=m.json"]) == 0
    assert len(json.loads(json.loads(Path("m.json").read_text())[0])) == 3


@pytest.mark.parametrize(
    "saved",
    [
        EXPERIMENT.encode("utf-8-sig"),
        EXPERIMENT.encode("utf-16"),
        EXPERIMENT.replace("\n", "\r\n"),
        EXPERIMENT.partition("\n")[2],
    ],
)
def test_an_experiment_however_it_was_saved(saved):
    write("clean.yaml", EXPERIMENT)
    write("my (1).yaml", saved)
    clean = compose_data("train", ["experiment=clean.yaml"])
    assert compose_data("train", ["experiment=my (1).yaml"]) == clean
    assert clean["steps"] == 77


@pytest.mark.parametrize(
    ("words", "saved", "message"),
    [
        ("experiment=x.yaml", "agent:\n\tgamma: 1\n", "x.yaml, line 2: it has a tab"),
        ("experiment=x.yaml", "seed: 1\nseed: 2\n", "x.yaml, line 2: found duplicate key seed"),
        ("experiment=x.yaml", EXPERIMENT.encode("latin-1"), "x.yaml, line 2: not UTF-8"),
        ("experiment=x.yaml", "- 1\n", "x.yaml, line 1: expected keys"),
        ("experiment=conf/y.yaml", "", "experiment=conf/y.yaml: there is no such file"),
        ("experiment=/no/such", "", "experiment=/no/such: there is no such file"),
        ("experiment=../y", "", r"experiment=../y: there is no such file"),
        ("experiment=quik", "", "Did you mean quick"),
        ("--config-dir nowhere", "", "no config folder nowhere"),
        ("--config-name y", "", "no config y"),
        ("hydra.searchpath=[file://nowhere]", "", "no config folder nowhere"),
        ("agent=[ppo,dqn]", "", "agent takes one name"),
        ("experiment=x.yaml", "defaults: [override /env: [small, named]]", "env takes one name"),
        ("reward=shaped,sparse", "", "Ambiguous value"),
        ("--cfg all2", "", "invalid choice"),
        ("--verbose", "", "--verbose"),
    ],
)
def test_a_mistake_names_its_place_and_cause(words, saved, message, capsys):
    write("x.yaml", saved)
    assert main(["train", *words.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert re.search(message, line)


def test_composing_inside_another_hydra_app_leaves_it_alone():
    write("app/config.yaml", "answer: 42\n")
    with hydra.initialize_config_dir(str(Path("app").absolute()), version_base="1.2"):
        assert compose_data("train", ["steps=5"])["steps"] == 5
        assert hydra.compose("config").answer == 42


@pytest.mark.parametrize(
    ("saved", "typed", "out"),
    [
        ("out: runs/${now:%Y}", [], f"runs/{time.strftime('%Y')}"),
        ("", ["out=${agent.name}-${seed}/${a}", "seed=7"], "ppo-7/${a}"),
        ("hydra: {run: {dir: 'a/${hydra:runtime.choices.env}'}}", ["env=small"], "a/small"),
        ("out: ${hydra:runtime.output_dir}", ["hydra.run.dir=c"], "c"),
        ("hydra: {run: {dir: a}}", ["out=b"], "b"),
        ("out: a", ["hydra.run.dir=José (1)"], "José (1)"),
    ],
)
def test_where_a_run_goes(saved, typed, out):
    write("x.yaml", saved)
    assert spec_from_overrides(["experiment=x.yaml", *typed]).config.out == out


def test_hydras_settings_are_applied_or_get_a_word(monkeypatch):
    monkeypatch.setenv("COLOUR", "")
    with pytest.warns(BattleshipWarning, match="hydra.job.chdir has no effect"):
        compose_data("maps", "+hydra.job.env_set.COLOUR=red hydra.job.chdir=true")
    assert os.environ["COLOUR"] == "red"


def test_a_primary_configs_search_path_is_read_however_it_was_saved():
    write("more/experiment/mine.yaml", "steps: 77".encode("utf-16"))
    write("conf/paper.yaml", "defaults: [train, _self_]\nhydra: {searchpath: ['file://more']}")
    assert compose_data("train", "experiment=mine", Lookup("conf", "paper"))["steps"] == 77


def test_keywords_go_straight_in_and_typed_words_win():
    keys = {"out": "a=1, ${b}", "rules": Rules(7, 5, (2,)), "seed": np.int64(4), "players": dict}
    data = compose_data("evaluate", ["env.width=6", "games=${seed}"], **keys)
    assert (data["out"], data["games"], data["players"]) == ("a=1, ${b}", 4, [dict])
    assert parse(Rules, data["env"]) == Rules(6, 5, (2,))


@pytest.mark.parametrize(
    "keywords", [{"rules": Rules(7, 5, (2,))}, {"env": {"width": 7}}, {"reward": {"sink": 9}}]
)
def test_a_typed_group_replaces_the_whole_of_a_keyword(keywords):
    words = "env=small reward=sparse"
    assert compose_data("record", words, **keywords) == compose_data("record", words)


def test_a_list_of_rules():
    small, contest = (asdict(as_rules(name)) | {"sinks": "named"} for name in ("small", "contest"))
    typed = compose_data("train", "env=[small,contest] env.sinks=named")
    given = compose_data("train", {"env.sinks": "named"}, env=["small", Rules()])
    assert typed == given
    rules = parse(list[Rules], [typed["env"], *typed["more_envs"]])
    assert rules == [Rules(**small), Rules(**contest)]
    assert "more_envs" not in compose_data("train", "env=[small]")


def test_hydras_whole_config_resolves(capsys):
    assert main(["train", "--cfg", "all", "--resolve", "hydra.run.dir=a"]) == 0
    assert yaml.safe_load(capsys.readouterr().out)["hydra"]["runtime"]["output_dir"] == "a"
