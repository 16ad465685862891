"""Overrides and the command skeleton, through `battleship maps`."""

import re
import subprocess
import sys
from dataclasses import dataclass

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from battleship import BattleshipError, Rules, generate_maps, load_maps
from battleship.cli import COMMANDS, main
from battleship.commands.maps import MapsConfig
from battleship.compose.composing import compose_data
from battleship.compose.flags import load_config


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "a=b, c/José (1) [x].json",
        '地图 & #1\'s "best"~.json',
        "2026_01_01",
        "1e3",
        "true",
        "???",
        "${oc.env:HOME}",
        " spaces ",
    ],
)
def test_a_path_stays_as_typed_and_nothing_else_is_written(tmp_path, name):
    assert main(["maps", "count=2", "seed=3", f"out={name}"]) == 0
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / name]
    assert load_maps(name) == generate_maps(2, 3)


@settings(max_examples=10)
@given(st.text("\\${}'\",=[] a\n?", max_size=8))
@example("\\${a}\\")
def test_any_text_survives_hydra(text):
    assert compose_data("maps", [f"out=x{text}"])["out"] == f"x{text}"


@dataclass(frozen=True)
class WithList(MapsConfig):
    code: list[str]


@pytest.mark.parametrize(
    ("typed", "files"),
    [
        ("a,b.json", ["a,b.json"]),
        ("[a (1), b=2]", ["a (1)", "b=2"]),
        ("['a,b', \"c\"]", ["a,b", "c"]),
        ("[run[1].json,2]", ["run[1].json", "2"]),
        ("'a b'", ["a b"]),
        ("[real]", ["[real]"]),
        ("[]", []),
    ],
)
def test_lists_of_paths(tmp_path, typed, files):
    (tmp_path / "[real]").touch()
    assert load_config("maps", WithList, [f"code={typed}"]).code == files


def test_overrides_of_rules_round_trip():
    rules = Rules(7, 5, (3, 1), touching=False, sinks="named", placement="uniform")
    config = load_config(
        "maps", MapsConfig, ["env=contest", "count=1e3", *rules.overrides(Rules())]
    )
    assert (config.env, config.count) == (rules, 1000)


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("cuont=3", "Did you mean count"),
        ("+cuont=3", "Did you mean count"),
        ("env.widht=3", "Did you mean env.width"),
        ("env=smal", "Did you mean small"),
        ("env=1", "Unknown env '1'"),
        ("env=[small,contest]", "env takes one name"),
        ("out=[a,b]", "out takes one value"),
        ("count=many", "count: .* not 'many'"),
        ("count=0", "count: .* not 0"),
        ("count=1e9", "at most"),
        ("count=1,2", "count=1,2"),
        ("count", "Expected key=value"),
        ("env.fleet=[4,3", "Cannot read"),
        ("env.fleet=[12]", "cannot fit"),
        ("seed=${nothing}", "nothing"),
        ("out=", "Say where"),
        ("out=" + "x" * 300, "too long"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, capsys, override, cause):
    assert main(["maps", "out=maps.json", override]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert re.search(cause, line)
    assert not list(tmp_path.iterdir())


@settings(max_examples=15)
@given(
    st.sampled_from(["", "", "+", "++", "~"]),
    st.sampled_from(["env", "env.fleet", "env.fleet.9", "env.width.x", "env/x", "seed", "hydra"]),
    st.lists(st.sampled_from([*"[]{}(),:'$/.-1 ", "null", "small", "${env}", "???"]), max_size=3),
)
def test_fuzzed_overrides_give_a_config_or_a_clear_error(prefix, key, value):
    try:
        outcome = load_config("maps", MapsConfig, [f"{prefix}{key}={''.join(value)}"])
    except BattleshipError as error:
        outcome = str(error)
    assert isinstance(outcome, MapsConfig) or len(outcome.splitlines()) == 1


def test_an_existing_file_is_kept_unless_asked(tmp_path):
    (tmp_path / "maps.json").write_text("mine")
    assert main(["maps", "count=1", "out=maps.json"]) == 2
    assert (tmp_path / "maps.json").read_text() == "mine"
    assert main(["maps", "count=1", "out=maps.json", "overwrite=true"]) == 0
    assert len(load_maps("maps.json")) == 1


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_examples(capsys, command):
    assert main([command, "--help"]) == 0
    assert "examples:" in capsys.readouterr().out


def test_an_unknown_command_fails_without_a_traceback():
    done = subprocess.run([sys.executable, "-m", "battleship", "trian"], capture_output=True)
    assert done.returncode == 2
    assert done.stderr.startswith(b"error: Unknown command 'trian'. Did you mean train?")
