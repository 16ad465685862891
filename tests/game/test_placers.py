import json
from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare

from battleship import BattleshipError, Board, Rules, Ship, generate_maps, load_maps, save_maps
from battleship.cli import main
from battleship.game.dealing import WATER, in_contact, to_grids
from battleship.game.habits import fit_weights
from battleship.game.placer import Weighted
from battleship.game.placer_file import load_placer, save_placer
from battleship.game.placers import as_placer
from battleship.game.spots import spots
from battleship.support.seeds import random_state

TINY = Rules(4, 3, (2, 3))
# Percent of about 56,800 games, corner first: github.com/cliambrown/battleship-data (MIT).
PUBLISHED = [
    [17.8, 18.1, 19.4, 19.1, 19.2],
    [18.1, 16.3, 16.7, 17.0, 16.9],
    [19.4, 16.7, 15.7, 15.4, 15.2],
    [19.1, 17.0, 15.4, 15.2, 15.2],
    [19.2, 16.9, 15.2, 15.2, 15.6],
]


def legal_maps(rules):
    places = product(range(rules.width), range(rules.height), (True, False))
    for chosen in product(places, repeat=len(rules.fleet)):
        ships = [Ship(x, y, n, lying) for (x, y, lying), n in zip(chosen, rules.fleet, strict=True)]
        try:
            yield Board(ships, rules)
        except BattleshipError:
            continue


def touch(one, other):
    return any(abs(x - u) < 2 > abs(y - v) for x, y in one.cells for u, v in other.cells)


def shares(placer, count=40_000):
    return (placer.deal(count, random_state("shares")) != WATER).mean(axis=0)


def lopsided(rules, contact=1.0):
    weights = np.random.default_rng(0).uniform(0.1, 3, len(spots(rules).kinds))
    return Weighted("lopsided", rules, weights, contact)


@pytest.mark.parametrize("contact", [1.0, 0.3])
def test_edges_deals_each_map_as_often_as_its_weights_say(contact):
    def weight(board):
        rim = [all(x in (0, 3) or y in (0, 2) for x, y in ship.cells) for ship in board.ships]
        return 8 ** sum(rim) * (contact if touch(*board.ships) else 1)

    placer = Weighted("edges", TINY, as_placer("edges", TINY).weights, contact)
    seen = Counter(board.ships for board in generate_maps(20_000, 0, TINY, placer=placer))
    weights = {board.ships: weight(board) for board in legal_maps(TINY)}
    assert seen.keys() <= weights.keys()
    due = np.array([*weights.values()]) * 20_000 / sum(weights.values())
    assert chisquare([seen[ships] for ships in weights], due).pvalue > 0.001


def test_contact_is_seen_at_sides_and_corners():
    maps = list(legal_maps(TINY))
    assert in_contact(to_grids(maps), TINY).tolist() == [touch(*board.ships) for board in maps]


def test_people_hide_ships_as_in_the_published_games():
    grid = 100 * shares(as_placer("people", Rules()), 100_000).reshape(10, 10)
    folded = (grid + grid[::-1] + grid[:, ::-1] + grid[::-1, ::-1])[:5, :5] / 4
    np.testing.assert_allclose(folded, PUBLISHED, atol=0.35)


@pytest.mark.parametrize("name", ["sequential", "uniform"])
def test_a_placement_by_name_deals_as_the_rules_do(name):
    by_rules = generate_maps(20, 3, Rules(placement=name))
    assert [b.ships for b in generate_maps(20, 3, placer=name)] == [b.ships for b in by_rules]


def anywhere(rules, rng):
    return [(int(rng.integers(3)), 0, 2), Ship(0, int(rng.integers(1, 3)), 3)]


def by_the_global_dice():
    return Board([Ship(np.random.randint(3), 0, 2), Ship(0, 2, 3)], TINY)  # noqa: NPY002


@pytest.mark.parametrize("placer", ["people", anywhere, by_the_global_dice])
def test_a_seed_gives_the_same_maps_and_a_longer_list_extends_a_shorter(placer):
    maps = generate_maps(30, 1, TINY, placer=placer)
    assert generate_maps(10, 1, TINY, placer=placer) == maps[:10]
    assert generate_maps(30, 2, TINY, placer=placer) != maps


@pytest.mark.parametrize(
    ("placer", "message"),
    [
        ("poeple", "Did you mean people"),
        ("gone.json", "Cannot read the placer gone.json"),
        ("gone.py:hide", "There is no file gone.py"),
        (3, "a name, a file or a function"),
        (lambda: [(0, 0, 2), (0, 0, 3)], r"test_placers.py, line \d+\) dealt an illegal.*overlap"),
        (lambda: [(0, 0, 2)], "illegal fleet.*the fleet is"),
        (lambda: None, "returned None, not a Board"),
        (lambda: 1 / 0, r"raised ZeroDivisionError.*test_placers.py, line"),
        (lambda board: board, "needs an option"),
    ],
)
def test_a_bad_placer_is_named(placer, message):
    with pytest.raises(BattleshipError, match=message):
        generate_maps(1, 0, TINY, placer=placer)


def test_weights_that_always_clash_are_refused():
    corner = Weighted("corner", TINY, spots(TINY).cells[:, 0] == 0)
    with pytest.raises(BattleshipError, match="placer=corner cannot deal"):
        generate_maps(1, 0, TINY, placer=corner)


@pytest.mark.parametrize("rules", [TINY, Rules(2, 5, (4, 1)), Rules(5, 2, (4, 1, 1))])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_placer_comes_back(tmp_path, rules, encoding):
    file, placer = tmp_path / "placer.json", lopsided(rules, 0.25)
    save_placer(file, placer, "a [\n1, 2] note")
    file.write_text(file.read_text(), encoding=encoding, newline="\r\n")
    loaded = load_placer(file, rules)
    np.testing.assert_allclose(loaded.weights, placer.weights, rtol=2e-4)
    assert loaded.contact == 0.25


FORMAT_1 = {
    "format_version": 1,
    "rules": {"width": 4, "height": 3, "fleet": [3, 2], "touching": True},
    "weights": {
        "3": {"horizontal": [[0, 0], [0, 0], [0, 1]], "vertical": [[0, 0, 0, 0]]},
        "2": {"horizontal": [[0] * 3] * 3, "vertical": [[0, 0, 1, 0], [0, 0, 0, 0]]},
    },
}


def test_format_1_means_what_the_docs_say(tmp_path):
    (tmp_path / "one.json").write_text(json.dumps(FORMAT_1))
    [board] = generate_maps(1, 0, TINY, placer=tmp_path / "one.json")
    assert board.ships == (Ship(2, 0, 2, False), Ship(1, 2, 3))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("}}}", "", "damaged: it is not JSON"),
        ('"format_version": 1', '"format_version": 2', "newer format 2"),
        ('"format_version": 1, ', "", "is no placer"),
        ('"width": 4', '"width": 5', r"made for other rules. Use it with: env.width=5"),
        ('"touching": true', '"touching": false', "made for other rules"),
        ("[0, 1]]", "[0]]", "weights.3.horizontal must have 3 rows of 2"),
        ("[0, 1]]", '[0, "x"]]', "damaged. weights.3.horizontal"),
        ("[0, 1]]", "[0, -1]]", "finite weight of 0 or more"),
        ("[0, 1]]", "[0, NaN]]", "finite weight of 0 or more"),
        ("[0, 1]]", "[0, 0]]", "gives a ship of 3 no place"),
        ('"rules"', '"contact": 2, "rules"', "contact from 0 to 1"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "bad.json").write_text(json.dumps(FORMAT_1).replace(old, new))
    with pytest.raises(BattleshipError, match=message):
        load_placer(tmp_path / "bad.json", TINY)


def test_a_fit_finds_habits_and_invents_none():
    rules = Rules()
    fitted = {
        name: fit_weights(to_grids(generate_maps(500, 0, placer=name)), rules, name)
        for name in ("edges", "uniform")
    }
    for name, placer in fitted.items():
        assert np.abs(shares(placer) - shares(as_placer(name, rules))).max() < 0.03
        assert placer.contact == 1
    assert fitted["uniform"].weights.std() < 0.05


def test_fit_and_maps_as_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    apart = generate_maps(300, 0, Rules(6, 6, (4, 3, 2), touching=False))
    save_maps("apart.json", apart)
    assert main(["fit", "env=small", "maps=apart.json", "out=a, b.json"]) == 0
    assert (tmp_path / "a, b.png").read_bytes().startswith(b"\x89PNG")
    assert main(["maps", "env=small", "placer=a, b.json", "count=300", "out=more.json"]) == 0
    more = load_maps("more.json", "small")
    assert in_contact(to_grids(more), more[0].rules).mean() < 0.02
    for words, message in [
        (["fit", "env=small", "maps=apart.json", "out=a, b.json"], "exists"),
        (["fit", "maps=apart.json", "out=apart.json", "overwrite=true"], "would replace the maps"),
        (["maps", "placer=apart.json", "out=x.json"], "looks like a map file"),
        (["maps", "placer=a, b.json", "out=x.json"], "made for other rules"),
    ]:
        assert main(words) == 2
        assert message in capsys.readouterr().err


def test_a_fit_to_one_fleet_deals_that_fleet():
    [board] = generate_maps(1, 0, "small")
    placer = fit_weights(to_grids([board] * 200), board.rules, "one")
    assert generate_maps(100, 0, "small", placer=placer).count(board) > 90
