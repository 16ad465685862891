"""Hydra's own flags, and users' YAML files."""

import json
import re
from pathlib import Path

import hydra
import pytest
import yaml

from battleship.api.compose import compose_data
from battleship.cli import main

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


@pytest.mark.parametrize("where", [["-cd", "conf"], ["hydra.searchpath=[file://conf]"]])
def test_a_sweep_finds_the_users_groups_and_hydra_settings(tiny, where):
    settings = "hydra:\n  launcher: {n_jobs: 1}\n  sweeper:\n    params: {seed: '4,5'}\n"
    write("conf/experiment/mine.yaml", EXPERIMENT + settings)
    assert main(["train", "-m", *tiny, *where, "experiment=mine", "out=s"]) == 0
    configs = [json.loads(file.read_text()) for file in sorted(Path("s").glob("*/config.json"))]
    assert [(each["seed"], each["agent"]["gamma"]) for each in configs] == [(4, 0.25), (5, 0.25)]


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
        ("hydra.searchpath=[file://nowhere]", "", "searchpath.*nowhere"),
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
