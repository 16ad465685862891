"""Today's code against what each release promised. Never record a fixture again."""

import csv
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
from battleship.cli import main
from battleship.players import BASELINES
from battleship.support.errors import BattleshipWarning
from battleship.support.formats import REMOVED_KEYS

probes = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("probes.py"))))

FIXTURES = Path(__file__).parents[1] / "fixtures"
FOLDERS = {path.name.removeprefix("release-"): path for path in sorted(FIXTURES.glob("release-*"))}
PROMISED = {name: json.loads((FOLDERS[name] / "promises.json").read_text()) for name in FOLDERS}
# The shipped files of those releases that better ones have replaced. Users may have copies.
REPLACED = FIXTURES / "replaced-weights"

CHANGELOG = (FIXTURES.parents[1] / "CHANGELOG.md").read_text()
REMOVED = [f"`{key}`" for key in REMOVED_KEYS if f"`{key}`" in CHANGELOG]
GONE = ("pretrained-rl-start", "pretrained-rl", "pretrained-rl-belief")

# The first record lacks the words of its sweep.
PROMISED["b2c9d4d"]["sweep"] = [
    *("env.width=5", "env.height=5", "env.fleet=[3,2]", "steps=1024", "agent.envs=32"),
    *("validation.games=10", "validation.times=1", "network.channels=6", "hydra.launcher.n_jobs=1"),
]

# SOAP's rounding depends on the processor, and the others don't promise the same random draws.
ENDS_ELSEWHERE = ("default", "dqn")
# These go on under the nearest settings, as theirs are gone.
RECIPE_IS_GONE = ("critic", "first-phase", "critic-phase", "expected-hits")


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


def kept(keys):
    """Those of a release's keys that CHANGELOG.md gives no upgrade step for."""
    return {key for key in keys if f"`{'.'.join(key.split('.')[:2])}`" not in REMOVED}


@each("keys")
def test_a_command_keeps_its_keys(release, name, promised):
    assert kept(promised) <= set(probes.keys(name))


@releases_with("groups")
def test_every_group_keeps_its_options_and_their_keys(release):
    for option, promised in PROMISED[release]["groups"].items():
        if option.partition("=")[2] in GONE:
            assert f"`{option}`" in CHANGELOG
        else:
            assert kept(promised) <= set(probes.keys("train", option)), option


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


@each("networks")
def test_a_network_gives_the_same_outputs(release, name, promised):
    shipped = name.startswith("pretrained/")
    rules = promised.get("rules", "contest") if shipped else probes.SMALL
    path = name if shipped else FOLDERS[release] / name
    if shipped and (replaced := REPLACED / f"{Path(name).name}.safetensors").exists():
        path = replaced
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
    with pytest.warns(BattleshipWarning, match="nearest settings"):
        run = battleship.train(resume=folder, code=code, progress=False)
    assert run.steps == promised["steps"]
    today = json.loads((folder / "config.json").read_text())
    same = config.keys() - {"agent", "network", "obs", "reward", "sources", "expected_hits"}
    assert_holds(today, {key: config[key] for key in same})
    for old, new in zip(curve, rows(folder / "progress.csv"), strict=False):
        assert {k: float(v) for k, v in old.items() if v} == {
            k: float(new[k]) for k in old if old[k]
        }
    paid = today["reward"].get("potential"), today["reward"].get("luck_free")
    if name in ("critic", "critic-phase"):
        assert (*paid, today["agent"]["gamma"]) == (1, True, 0.99)
    elif name != "own-parts":
        assert paid == (0, name == "expected-hits")
    moved = np.abs(np.subtract(promised["end"], promised["half"])).mean()
    if name in (*ENDS_ELSEWHERE, *RECIPE_IS_GONE):
        assert np.abs(outputs() - promised["half"]).mean() > moved / 100
    else:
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
def test_a_sweep_reports_and_takes_no_new_runs(release, capsys):
    before = sorted(Path("sweep").rglob("*"))
    assert main(["train", "-m", *PROMISED[release]["sweep"], "out=sweep", "seed=1,2"]) == 2
    assert "Choose another out=" in capsys.readouterr().err
    assert sorted(Path("sweep").rglob("*")) == before
    probes.command("report", "sweep", "games=4", "adjust=false", "baselines=[]", "workers=1")
    assert [group["runs"] for group in rows("sweep/report/groups.csv")] == ["2"]


@pytest.mark.usefixtures("in_a_copy")
@releases_with("tune")
def test_a_tuning_folder_names_its_best_reports_and_takes_no_new_trials(release, capsys):
    before = [float(row["validation_turns"]) for row in rows("tuning/trials.csv")]
    printed = probes.command(*PROMISED[release]["tune"], "trials=2")
    assert f"{min(before):.2f} validation turns" in printed
    assert main([*PROMISED[release]["tune"], "trials=3"]) == 2
    assert "Choose another out=" in capsys.readouterr().err
    assert [float(r["validation_turns"]) for r in rows("tuning/trials.csv")] == pytest.approx(
        before
    )
    probes.command("report", "tuning", "games=4", "adjust=false", "baselines=[]", "workers=1")
    assert len(rows("tuning/report/groups.csv")) == 2


@each("duels")
def test_a_duel_opens_whole(release, name, promised):
    folder = FOLDERS[release] / name
    today = json.loads(json.dumps(asdict(load_results(folder))))
    assert_holds(today, json.loads((folder / "duel.json").read_text()))
    assert probes.replays_digest(folder) == promised


@each("datasets")
def test_a_dataset_opens_and_its_env_pays_the_same(release, name, promised):
    pytest.importorskip("minari")
    assert probes.dataset_digest(FOLDERS[release] / name) == promised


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
