"""Checkpoints load whole or fail clearly."""

import json
import random
from contextlib import suppress
from pathlib import Path
from statistics import fmean

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from battleship import BattleshipError, Result, Rules, generate_maps, make_player
from battleship.agents.models import load_model
from battleship.agents.storage.catalog import PRETRAINED, pretrained_names
from battleship.agents.storage.checkpoint import load_checkpoint
from battleship.arena.referee import play_games
from battleship.experiments.training import run_training
from battleship.support.errors import BattleshipWarning

RUN = Path(__file__).parents[1] / "fixtures" / "run-format-1"
FILE = RUN / "best.safetensors"
RULES = Rules(5, 5, (3, 2))


def rewritten(target, **changes):
    with safe_open(FILE, "pt") as file:
        metadata = file.metadata() | {key: json.dumps(value) for key, value in changes.items()}
    save_file(load_file(FILE), target, metadata)
    return target


def plays_or_refuses(path):
    with suppress(BattleshipError):
        x, y = make_player(path, 0, RULES).next_move(Result.NONE)
        assert 0 <= x < 5
        assert 0 <= y < 5


def test_a_format_1_checkpoint_still_plays_as_it_did():
    stored = load_checkpoint(FILE).metadata
    maps = generate_maps(stored["config"]["validation"]["games"], 0, RULES, "validation")
    turns = fmean(game.turns for game in play_games(make_player(RUN, 0, RULES), maps))
    # Rounding differs between processors, and breaks ties between symmetric cells.
    assert turns == pytest.approx(stored["validation_turns"], abs=0.6)
    assert {"rules", "observation", "network", "steps", "versions"} <= stored.keys()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2}, "format 2, newer .* Upgrade"),
        ({"format_version": None}, "not a battleship-rl checkpoint"),
        ({"observation": {"name": "deduced", "version": 9}}, "version 9 of obs=deduced"),
        ({"network": {"name": "cnn", "channels": 4096, "layers": 32}}, "don't fit the cnn"),
        ({"play": 3}, "metadata is damaged"),
    ],
)
def test_wrong_metadata_is_named(tmp_path, changes, message):
    with pytest.raises(BattleshipError, match=message):
        make_player(rewritten(tmp_path / "x.safetensors", **changes), 0, RULES)


def test_missing_cut_and_foreign_checkpoints_are_named(tmp_path):
    (tmp_path / "cut.safetensors").write_bytes(FILE.read_bytes()[:-10])
    for name, message in (
        (tmp_path / "none.safetensors", "no checkpoint at"),
        (tmp_path / "cut.safetensors", "cut short"),
        (tmp_path, "Is it a run folder"),
        ("pretrained/pop", "Unknown pretrained agent"),
        (
            RUN.with_name("release-b2c9d4d") / "mlp.safetensors",
            r"other rules.*env.width=5 env.height=5 env.fleet=\[3,2\]",
        ),
    ):
        with pytest.raises(BattleshipError, match=message):
            make_player(name)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 255)), max_size=3), st.booleans())
def test_damaged_bytes_give_a_player_or_a_clear_error(tmp_path_factory, edits, cut):
    data = bytearray(FILE.read_bytes())
    for position, value in edits:
        data[position] = value
    path = tmp_path_factory.getbasetemp() / "damaged.safetensors"
    path.write_bytes(data[: edits[0][0]] if cut and edits else data)
    plays_or_refuses(path)


ANY_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["xy", "window", "q", "mlp", "raw", ""]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)


@settings(max_examples=100)
@given(st.sampled_from(["rules", "observation", "network", "play"]), st.data())
def test_any_metadata_gives_a_player_or_a_clear_error(tmp_path_factory, key, data):
    value = load_checkpoint(FILE).metadata[key]
    value[data.draw(st.sampled_from(sorted(value)))] = data.draw(ANY_JSON)
    path = tmp_path_factory.getbasetemp() / "odd.safetensors"
    plays_or_refuses(rewritten(path, **{key: value}))


@pytest.mark.parametrize("name", ["ppo", "ppo-raw", "dqn", "best", "rl-long", "rl-belief-long"])
def test_a_pretrained_agent_is_small_strong_and_predicts_through_sb3(name):
    assert f"pretrained/{name}" in pretrained_names()
    assert (PRETRAINED / f"{name}.safetensors").stat().st_size < 1_000_000
    games = play_games(make_player(f"pretrained/{name}"), generate_maps(60, 7))
    assert fmean(game.turns for game in games) < 48

    model = load_model(f"pretrained/{name}")
    obs = load_checkpoint(f"pretrained/{name}").spec.obs["name"]
    env = gymnasium.make("battleship.envs:Battleship-v1", obs=obs)
    (observation, _), fired, won = env.reset(seed=0), set(), False
    while not won:
        action = int(model.predict(observation)[0])
        assert action not in fired
        fired.add(action)
        observation, _, won, _, _ = env.step(action)


def test_a_checkpoint_plays_other_rules_with_a_warning():
    rules = Rules(8, 8, (4, 3, 2))
    with pytest.warns(BattleshipWarning, match="pretrained/ppo was trained for other rules"):
        player = make_player("pretrained/ppo", rules=rules)
    maps = generate_maps(200, 0, rules)
    ours, simple = (fmean(g.turns for g in play_games(p, maps)) for p in (player, "parity"))
    assert ours < simple - 1


def test_no_changed_byte_gets_past_the_checksum(configure, tmp_path):
    data = run_training(configure("steps=32", out=tmp_path)).best.read_bytes()
    whole, dice = load_checkpoint("x", data), random.Random(0)
    header = 8 + int.from_bytes(data[:8], "little")
    near_checksum = range(data.index(b"checksum"), data.index(b"sha256:") + 12)
    spots = [*near_checksum, *dice.sample(range(header), 150), *dice.sample(range(len(data)), 150)]
    for spot in spots:
        damaged = bytearray(data)
        damaged[spot] ^= 1 << dice.randrange(8)
        with pytest.raises(BattleshipError):
            load_checkpoint("x", bytes(damaged))
    assert whole.metadata["steps"] == 256


@pytest.mark.parametrize("names", [{"sunk": 100}, {"sunk": -2}, {"ship": 1.5}])
def test_a_network_refuses_a_ship_outside_the_fleet(names):
    player = make_player(FILE, 0, RULES)
    player.next_move(Result.NONE)
    with pytest.raises(BattleshipError, match="numbered 0 to 1"):
        player.next_move(Result.SINK, **names)
    with pytest.raises(BattleshipError, match="numbered 0 to 1"):
        player.next_moves(np.array([0]), np.array([3]), np.array([100]))


def test_a_heatmap_leaves_the_game_in_progress_as_it_is():
    asked, plain = (make_player("pretrained/popgym-easy", 0, "popgym-easy") for _ in range(2))
    for result in (Result.NONE, Result.MISS, Result.HIT, Result.MISS, Result.HIT):
        asked.heatmap([(1, 1, Result.HIT)])
        assert asked.next_move(result) == plain.next_move(result)


def test_the_self_play_agent_beats_the_plain_one_on_the_edges():
    maps = generate_maps(300, 7, placer="edges")
    names = ("pretrained/robust", "pretrained/ppo")
    safe, plain = (fmean(game.turns for game in play_games(name, maps)) for name in names)
    assert safe < plain - 1


def test_the_sea_battle_agent_is_level_with_posterior():
    maps = generate_maps(100, 7, "sea-battle")
    names = ("pretrained/sea-battle", "posterior")
    agent, greedy = (fmean(game.turns for game in play_games(name, maps)) for name in names)
    assert agent < greedy + 2  # the target is 1, and 100 games give ±1.6
