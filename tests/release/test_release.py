"""Today's code against what each release promised. Never record a fixture again."""

import csv
import importlib
import json
import runpy
import shutil
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load

import battleship
from battleship import make_player
from battleship.arena.results import load_replays, load_results
from battleship.players import BASELINES

probes = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("probes.py"))))

FIXTURES = Path(__file__).parents[1] / "fixtures"
FOLDERS = {path.name.removeprefix("release-"): path for path in sorted(FIXTURES.glob("release-*"))}
PROMISED = {name: json.loads((FOLDERS[name] / "promises.json").read_text()) for name in FOLDERS}

# The first record lacks the words of its sweep.
PROMISED["b2c9d4d"]["sweep"] = [
    *("env.width=5", "env.height=5", "env.fleet=[3,2]", "steps=1024", "agent.envs=32"),
    *("validation.games=10", "validation.times=1", "network.channels=6", "hydra.launcher.n_jobs=1"),
]

# SOAP's rounding depends on the processor, and the others don't promise the same random draws.
ENDS_ELSEWHERE = ("default", "dqn", "critic")


def each(section, names=None):
    """Run a test for each entry in this section of each record, as `release, name, promised`."""
    cases = [
        pytest.param(release, name, promised, id=f"{release}-{name}")
        for release, record in PROMISED.items()
        for name, promised in record.get(section, {}).items()
        if names is None or name in names
    ]
    return pytest.mark.parametrize(("release", "name", "promised"), cases)


def releases_with(section):
    return pytest.mark.parametrize("release", [r for r in PROMISED if section in PROMISED[r]])


@pytest.fixture
def in_a_copy(release, tmp_path, monkeypatch):
    """Work in a copy of the files that the release stored."""
    monkeypatch.chdir(shutil.copytree(FOLDERS[release], tmp_path / "files"))


def rows(file):
    return list(csv.DictReader(Path(file).read_text().splitlines()))


def assert_holds(today, stored):
    """Everything that was stored is still there. More may be."""
    if isinstance(stored, dict):
        for key in stored:
            assert_holds(today[key], stored[key])
    elif isinstance(stored, list):
        for pair in zip(today, stored, strict=True):
            assert_holds(*pair)
    else:
        assert today == stored


def assert_same_outputs(today, stored):
    np.testing.assert_allclose(today, stored, atol=2e-4, rtol=2e-3)


def assert_takes_the_same_calls(today, promised, member):
    def by_position(parameters):
        return [p for p in parameters if p[1].startswith("POSITIONAL")]

    assert by_position(today)[: len(by_position(promised))] == by_position(promised), member
    assert [p for p in promised if p not in today] == [], member
    added = [p for p in today if p not in promised and not p[1].startswith("VAR_")]
    assert [name for name, _, default in added if default == "required"] == [], member


@each("surface")
def test_a_public_name_stays_and_gains_only_optional_parameters(release, name, promised):
    where, key = name.split(":")
    module = importlib.import_module(where)
    assert key in module.__all__
    today = probes.members(getattr(module, key))
    for member, parameters in promised.items():
        assert member in today
        if parameters is not None:
            assert_takes_the_same_calls(today[member], parameters, member)


@each("keys")
def test_a_command_keeps_its_keys(release, name, promised):
    assert set(promised) <= set(probes.keys(name))


@releases_with("groups")
def test_every_group_keeps_its_options_and_their_keys(release):
    for option, promised in PROMISED[release]["groups"].items():
        assert set(promised) <= set(probes.keys("train", option)), option


@releases_with("players")
def test_the_players_keep_their_names(release):
    assert set(PROMISED[release]["players"]) <= set(BASELINES)


@each("players", probes.SIMPLE)
def test_a_simple_baseline_fires_as_it_did(release, name, promised):
    assert probes.shots(name) == promised


@each("placers")
def test_a_placer_deals_the_same_maps(release, name, promised):
    assert probes.maps_digest(name) == promised


@each("protocol")
def test_a_program_is_sent_the_same_lines(release, name, promised, tmp_path):
    assert probes.protocol(name, tmp_path) == promised


@each("envs")
def test_the_env_deals_shows_and_pays_the_same(release, name, promised):
    assert probes.env_digest(*name.split()) == promised


@each("adapters")
def test_the_other_envs_play_the_same(release, name, promised):
    assert probes.ADAPTERS[name]() == promised


@releases_with("routes")
def test_each_route_takes_the_same_request_and_keeps_its_fields(release):
    today = probes.routes(FOLDERS[release] / "results/plain")
    for route, fields in PROMISED[release]["routes"].items():
        assert set(fields) <= set(today[route]), route


@each("networks")
def test_a_network_gives_the_same_outputs(release, name, promised):
    shipped = name.startswith("pretrained/")
    rules = promised.get("rules", "contest") if shipped else probes.SMALL
    path = name if shipped else FOLDERS[release] / name
    assert_same_outputs(probes.outputs(path, rules, promised["histories"]), promised["heatmaps"])


@each("saved placers")
def test_a_saved_placer_deals_the_same_maps(release, name, promised):
    assert probes.maps_digest(str(FOLDERS[release] / name), probes.SMALL) == promised


@each("results")
def test_results_open_whole(release, name, promised):
    folder = FOLDERS[release] / "results" / name
    today = json.loads(json.dumps(asdict(load_results(folder))))
    assert_holds(today, json.loads((folder / "results.json").read_text()))
    assert probes.replays_digest(folder) == promised


@pytest.mark.usefixtures("in_a_copy")
@each("runs")
def test_a_stopped_run_plays_and_goes_on_as_it_would_have(release, name, promised):
    folder, code = Path("runs", name), promised["code"]
    config, curve = json.loads((folder / "config.json").read_text()), rows(folder / "progress.csv")

    def outputs():
        path = folder / "last.safetensors"
        return np.array(probes.outputs(path, config["env"], promised["histories"], code))

    assert_same_outputs(outputs(), promised["half"])
    assert battleship.train(resume=folder, code=code, progress=False).steps == promised["steps"]
    assert_holds(json.loads((folder / "config.json").read_text()), config | {"sources": {}})
    assert_holds(rows(folder / "progress.csv")[: len(curve)], curve)
    if name not in ENDS_ELSEWHERE:
        moved = np.abs(np.subtract(promised["end"], promised["half"])).mean()
        assert np.abs(outputs() - promised["end"]).mean() < moved / 10


@pytest.mark.usefixtures("in_a_copy")
@each("runs", ENDS_ELSEWHERE)
def test_a_run_that_ends_where_it_stopped_saves_all_that_it_loaded(release, name, promised):
    file = Path("runs", name, "resume.safetensors")
    with safe_open(file, "numpy") as tensors:
        stored, done = file.read_bytes(), tensors.metadata()["steps"]
    battleship.train(resume=file.parent, steps=int(done), progress=False)
    assert file.read_bytes() != stored
    kept = {array.tobytes() for array in load(file.read_bytes()).values()}  # under any name
    assert [key for key, array in load(stored).items() if array.tobytes() not in kept] == []


@pytest.mark.usefixtures("in_a_copy")
@each("runs", ["own-parts", "self-play"])
def test_a_finished_run_plays_and_can_be_extended(release, name, promised):
    folder, code = Path("finished", name), promised["code"]
    today = probes.outputs(folder / "last.safetensors", probes.SMALL, promised["histories"], code)
    assert_same_outputs(today, promised["end"])
    more = promised["steps"] + 64
    assert battleship.train(resume=folder, steps=more, code=code, progress=False).steps == more


@pytest.mark.usefixtures("in_a_copy")
@each("runs", ["own-parts"])
def test_stored_names_still_run_no_code(release, name, promised):
    with pytest.raises(battleship.BattleshipError, match=r"my_net\.py"):
        make_player(f"runs/{name}", rules=probes.SMALL)


@pytest.mark.usefixtures("in_a_copy")
@releases_with("sweep")
def test_a_sweep_is_not_trained_again_and_a_new_seed_joins_its_group(release):
    sweep = ["train", "-m", *PROMISED[release]["sweep"], "out=sweep"]
    assert "Training 0 of 2 runs" in probes.command(*sweep, "seed=0,1")
    assert "Training 1 of 2 runs" in probes.command(*sweep, "seed=1,2", "validation.adjust=false")
    probes.command("report", "sweep", "games=4", "adjust=false", "baselines=[]", "workers=1")
    assert [group["runs"] for group in rows("sweep/report/groups.csv")] == ["3"]


@pytest.mark.usefixtures("in_a_copy")
@releases_with("tune")
def test_a_study_keeps_its_trials_and_goes_on(release):
    before = rows("tuning/trials.csv")
    assert probes.command(*PROMISED[release]["tune"], "trials=3").count("Trial ") == 1
    *kept, new = rows("tuning/trials.csv")
    assert_holds(kept, before)
    assert float(new["validation_turns"]) >= 5


def test_a_duel_of_format_1_opens_whole():
    folder = FIXTURES / "duel-format-1"
    results = load_results(folder)
    today = json.loads(json.dumps(asdict(results)))
    assert_holds(today, json.loads((folder / "duel.json").read_text()))
    fault = "random placed no fleet: exited with status 1"
    assert [results.fleet_faults(pair, 1) for pair in results.pairings] == [[], [fault], [fault]]
    turns = {(r.player, r.maps, r.game): r.board().turns for r in load_replays(folder)}
    for row in rows(folder / "games.csv")[:4]:
        assert turns["scan", "against parity", int(row["game"])] == int(row["turns"])
        assert turns["parity", "against scan", int(row["game"])] == int(row["opponent_turns"])
