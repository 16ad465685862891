"""A checkpoint that is scored on maps that it trained on."""

import csv
import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

import battleship
from battleship import Rules, generate_maps, save_maps
from battleship.agents.storage.tensor_file import decode, encode
from battleship.arena.mapsets import MapSet, map_fingerprints
from battleship.arena.results import load_replays, load_results
from battleship.arena.training_maps import count_training_maps
from battleship.game.dealing import to_grids
from battleship.players.names import find_player

RULES = Rules(5, 5, (3, 2))
TRAINED = Path(__file__).parents[1] / "fixtures/release-b2c9d4d/mlp.safetensors"
SEEN, OTHERS = generate_maps(6, 1, RULES), generate_maps(5, 2, RULES)


def test_a_fingerprint_ignores_the_numbering_but_not_where_ships_end():
    grids = np.array([[0, 0, 1, 1], [1, 1, 0, 0], [0, 1, 0, 1]], dtype=np.int8)
    lying, renumbered, upright = map_fingerprints(grids, Rules(2, 2, (2, 2)))
    assert lying == renumbered != upright
    assert lying != map_fingerprints(grids[:1], Rules(4, 1, (2, 2)))[0]
    assert lying == hashlib.sha256(b"2x2\0\0\0\0\2\0\2\0").hexdigest()[:16]


def checkpoint(listed=None, sources=None, **config):
    tensors, metadata = decode(TRAINED.read_bytes())
    metadata |= {"config": metadata["config"] | config, "sources": sources or {}}
    if listed:
        metadata["training_maps"] = map_fingerprints(to_grids(listed), RULES)
    Path("net.safetensors").write_bytes(encode(tensors, metadata))
    return "net.safetensors"


def count(name, boards):
    return count_training_maps(find_player(name).snapshot(), [MapSet.of("maps", boards)])


def test_listed_maps_are_found_in_a_part_a_reordered_copy_and_a_merged_file():
    name = checkpoint(SEEN)
    found = [count(name, maps) for maps in (SEEN[2:4], SEEN[::-1], OTHERS + SEEN[:3], OTHERS)]
    assert found == [2, 6, 3, 0]


def test_maps_that_two_sets_share_by_chance_mark_nobody():
    seen, held_out = (generate_maps(200, seed, RULES) for seed in (3, 4))
    assert len({b.ships for b in seen} & {b.ships for b in held_out}) > 10
    name = checkpoint(seen)
    assert count(name, held_out) == 0
    assert count_training_maps(find_player(name).snapshot(), [MapSet.generate(500, 0, RULES)]) == 0
    assert count(name, seen[:50]) == 50


def test_a_checkpoint_with_no_list_is_recognised_by_its_config():
    save_maps("seen.json", SEEN)
    digest = hashlib.sha256(to_grids(SEEN).tobytes()).hexdigest()
    name = checkpoint(sources={"maps": digest}, maps=str(Path("seen.json").absolute()))
    assert count(name, OTHERS + SEEN[:1:-1]) == 4
    save_maps("seen.json", OTHERS)  # the file is no longer the one that it trained on
    assert (count(name, OTHERS), count(name, SEEN + OTHERS)) == (0, 6)
    name = checkpoint(frozen_map=True, seed=7)
    assert [count(name, generate_maps(1, seed, RULES, "training")) for seed in (7, 8)] == [1, 0]


def rows(file):
    return list(csv.DictReader(Path(file).read_text().splitlines()))


@pytest.mark.usefixtures("no_plots")
def test_the_row_is_marked_and_gets_no_rank_difference_or_win():
    save_maps("seen.json", SEEN)
    players = {"net": checkpoint(SEEN), "scan": "scan", "density": "density"}
    keys = {"env": RULES, "maps": "seen.json", "workers": 1}
    scores = battleship.evaluate(players, draw=True, reference="scan", out="out", **keys)
    net, _, density = load_results("out").players
    assert (net.trained_on, net.difference, density.trained_on) == (6, None, 0)
    assert density.difference.mean < 0
    assert (scores.results.verdict.winner, scores.results.verdict.runner_up) == ("density", "scan")
    assert repr(scores).splitlines()[6].startswith("net (trained on these maps)")
    assert {row["player"]: row["trained_on"] for row in rows("out/games.csv")} == {
        "net": "6",
        "scan": "0",
        "density": "0",
    }
    assert "trained on 6 of these 6" in load_replays("out")[0].note
    with pytest.warns(match="no differences"):
        against_it = battleship.evaluate(players, reference="net", **keys)
    assert [player.difference for player in against_it.results.players] == [None] * 3


def test_its_games_in_a_duel_count_for_nobody():
    players = {"net": checkpoint(SEEN), "scan": "scan", "density": "density"}
    result = battleship.duel(players, env=RULES, maps=SEEN, workers=1, out="cup")
    *ranked, net = json.loads(Path("cup/duel.json").read_text())["standings"]
    assert (net["name"], net["rating"], net["win_rate"]) == ("net", None, None)
    assert sum(standing["win_rate"] for standing in ranked) == pytest.approx(1)
    for row in rows("cup/games.csv"):
        void = row["player"] == "net"
        assert (row["winner"] == "", "net trained on" in row["fault"]) == (void, void)
    assert load_results("cup") == result.results
    assert "net (trained on these maps)" in repr(result)
    del players["scan"]
    assert battleship.duel(players, env=RULES, maps=SEEN).table["rating"].isna().all()
