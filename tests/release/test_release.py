"""Today's code against what release b2c9d4d promised. Never record its fixture again."""

import importlib
import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from battleship import Rules
from battleship.api.compose import compose_data
from battleship.cli import COMMANDS, main
from battleship.players import BASELINES
from battleship.study.runs import find_runs, group_runs

FIXTURE = Path(__file__).parents[1] / "fixtures" / "release-b2c9d4d"
PROMISED = json.loads((FIXTURE / "promises.json").read_text())
probes = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("probes.py"))))


@pytest.mark.parametrize("name", PROMISED["surface"])
def test_a_public_name_stays_and_gains_only_optional_parameters(name):
    where, key = name.split(":")
    module = importlib.import_module(where)
    assert key in module.__all__
    today = probes.members(getattr(module, key))
    for member, promised in PROMISED["surface"][name].items():
        assert member in today
        if promised is not None:
            assert today[member][: len(promised)] == promised, member
            assert "required" not in [default for *_, default in today[member][len(promised) :]]


@pytest.mark.parametrize("command", PROMISED["keys"])
def test_a_command_keeps_its_keys(command):
    assert command in COMMANDS
    assert set(PROMISED["keys"][command]) <= set(probes.dotted(compose_data(command, [])))


def test_every_group_keeps_its_options_and_their_keys():
    for group, keys in PROMISED["groups"].items():
        assert set(keys) <= set(probes.dotted(compose_data("train", [group]))), group


def test_the_players_keep_their_names():
    assert set(PROMISED["players"]) <= set(BASELINES)


@pytest.mark.parametrize("name", ["scan", "random", "hunt_target", "parity", "natural", "density"])
def test_a_simple_baseline_fires_as_it_did(name):
    assert probes.shots(name) == PROMISED["players"][name]


@pytest.mark.parametrize("sinks", PROMISED["protocol"])
def test_a_program_is_sent_the_same_lines(sinks, tmp_path):
    assert probes.protocol(sinks, tmp_path) == PROMISED["protocol"][sinks]


@pytest.mark.parametrize("settings", PROMISED["envs"])
def test_the_env_deals_shows_and_pays_the_same(settings):
    assert probes.env_digest(*settings.split()) == PROMISED["envs"][settings]


@pytest.mark.parametrize("name", PROMISED["networks"])
def test_a_network_gives_the_same_outputs(name):
    stored = PROMISED["networks"][name]
    path, rules = (name, Rules()) if "/" in name else (FIXTURE / name, probes.SMALL)
    today = probes.outputs(path, rules, stored["histories"])
    np.testing.assert_allclose(today, stored["heatmaps"], atol=2e-4, rtol=2e-3)


def test_a_released_sweep_is_not_trained_again(tmp_path, capsys):
    folder = shutil.copytree(FIXTURE / "sweep", tmp_path / "sweep")
    assert main(["train", "-m", *probes.SWEEP, f"out={folder}"]) == 0
    assert "Training 0 of 2 runs" in capsys.readouterr().out


def test_a_seed_added_to_a_released_sweep_joins_its_group(tmp_path):
    folder = shutil.copytree(FIXTURE / "sweep", tmp_path / "sweep")
    more = ["seed=1,2", "validation.adjust=false", f"out={folder}"]
    assert main(["train", "-m", *probes.SWEEP, *more]) == 0
    (group,) = group_runs(find_runs(folder)[0])
    assert [run.seed for run in group.runs] == [0, 1, 2]
