"""Whose heatmap the page gets, and the saved games that it goes with."""

import csv
import itertools
import json
from dataclasses import asdict
from pathlib import Path

import psutil
import pytest
from safetensors.numpy import save_file

from battleship import Board, Rules, Ship, load_maps
from battleship.agents.storage import catalog
from battleship.cli import main
from battleship.game.rules import PRESETS

SMALL = Rules(6, 6, (4, 3, 2))


def post(client, path, **body):
    response = client.post(path, json=body)
    assert response.status_code == 200, response.text
    return response.json()


def board_of(ships, rules=SMALL):
    return Board([Ship(**ship) for ship in ships], rules)


def shot(x, y, result, **more):
    return {"x": x, "y": y, "result": result, **more}


def test_every_game_of_an_evaluation_replays(connect, scores):
    client = connect(replay=scores)
    maps = load_maps(scores.parent / "maps.json", SMALL)
    with (scores / "games.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    summary = client.get("/setup").json()["evaluation"]
    for player, group in itertools.groupby(rows, lambda row: row["player"]):
        turns = {int(row["game"]): int(row["turns"]) for row in group}
        for (game, expected), board in zip(turns.items(), maps, strict=True):
            answer = post(client, "/replay", player=player, maps=summary["maps"][0], game=game)
            assert len(answer["games"][0]["shots"]) == expected
            assert board_of(answer["ships"]) == board
        [standing] = [each for each in summary["players"] if each["name"] == player]
        assert turns[standing["worst"]["game"]] == max(turns.values())
        assert turns[standing["best"]["game"]] == min(turns.values())
    missing = client.post(
        "/replay", json={"player": "scan", "maps": summary["maps"][0], "game": 99}
    )
    assert "not 99" in missing.json()["error"]


@pytest.mark.usefixtures("no_plots")
def test_a_checkpoint_shows_its_heatmap_only_if_the_command_line_names_it(connect, tmp_path):
    run = Path(__file__).parents[1] / "fixtures" / "run-format-1"
    maps, out = tmp_path / "maps.json", tmp_path / "scores"
    rules = ["env.width=5", "env.height=5", "env.fleet=[3,2]"]
    assert main(["maps", *rules, "count=2", f"out={maps}"]) == 0
    options = [f"ckpt={run}", "players=[scan]", f"maps={maps}", f"out={out}"]
    assert main(["evaluate", *rules, *options]) == 0
    named, unnamed = connect(replay=out, checkpoints=[str(run)]), connect(replay=out)
    setup = named.get("/setup").json()
    player = setup["players"][0]["name"]
    choice = {"player": player, "maps": setup["evaluation"]["maps"][0], "game": 1}

    [game] = post(named, "/replay", **choice)["games"]
    heat = post(named, "/heatmap", player=player, history=game["shots"][:4])["percent"]
    assert heat[game["shots"][4]["x"]][game["shots"][4]["y"]] == 100
    assert "ckpt=" in post(unnamed, "/replay", **choice)["games"][0]["no_heatmap"]
    assert unnamed.post("/heatmap", json={"player": player, "history": []}).status_code == 400

    results = json.loads((out / "results.json").read_text())
    del results["players"][0]["sha256"], results["players"][0]["fingerprint"]
    (out / "results.json").write_text(json.dumps(results))
    [old] = post(connect(replay=out, checkpoints=[str(run)]), "/replay", **choice)["games"]
    assert (game["caveat"], old["heatmap_player"]) == (None, player)
    assert "may have changed" in old["caveat"]


def test_heatmaps_under_many_rules_keep_few_processes(connect, tmp_path):
    bot = tmp_path / "bot.py"
    bot.write_text(
        "class Bot:\n    def __init__(self, rules): self.width = rules.width\n"
        "    def next_move(self, result): return 0, 0\n"
        "    def heatmap(self, history): return [[x] for x in range(self.width)]\n"
    )
    client, running = connect(SMALL, players=[f"{bot}:Bot"]), []
    for width in (2, 3):
        rules = {"width": width, "height": 1, "fleet": [1]}
        advice = post(client, "/advice", rules=rules, player=f"{bot}:Bot", history=[])
        assert advice["shot"] == {"x": width - 1, "y": 0}
        running.append(len(psutil.Process().children()))
    assert running[0] == running[1]


@pytest.mark.usefixtures("no_plots")
def test_replay_knows_players_by_what_they_are_and_not_by_name(connect, tmp_path):
    entrants = ["players=[density,adaptive]", "names=[posterior,Bo]", "series=2", "games=4"]
    assert main(["evaluate", "env=small", *entrants, "workers=1", f"out={tmp_path / 'a'}"]) == 0
    client = connect(replay=tmp_path / "a")
    [maps] = client.get("/setup").json()["evaluation"]["maps"]

    def heatmap(player, game):
        [game] = post(client, "/replay", player=player, maps=maps, game=game)["games"]
        return game["heatmap_player"], game["caveat"]

    assert heatmap("posterior", 1) == ("density", None)
    assert heatmap("Bo", 3) == ("adaptive", None)
    assert "earlier games" in heatmap("Bo", 4)[1]


@pytest.mark.usefixtures("no_plots")
def test_an_edited_bot_has_its_new_heatmap_in_watch_and_none_in_replay(connect, tmp_path):
    bot, source = (
        tmp_path / "bot.py",
        (
            "class Bot:\n    cells = [(0, 0), (1, 0)]\n"
            "    def next_move(self, result): return self.cells[bool(result)]\n"
            "    def heatmap(self, history): return {}\n"
        ),
    )
    bot.write_text(source.format([[4], [1]]))
    name, rules = f"{bot}:Bot", ["env.width=2", "env.height=1", "env.fleet=[2]"]
    options = [
        f"players=[{name}]",
        "games=2",
        "workers=1",
        "reference=null",
        f"out={tmp_path / 'a'}",
    ]
    assert main(["evaluate", *rules, *options]) == 0
    client = connect(replay=tmp_path / "a", players=[name])
    choice = {
        "player": name,
        "maps": client.get("/setup").json()["evaluation"]["maps"][0],
        "game": 1,
    }
    assert "new instance" in post(client, "/replay", **choice)["games"][0]["caveat"]
    assert post(client, "/heatmap", player=name, history=[])["percent"] == [[100], [25]]
    bot.write_text(source.format([[10], [20]]))
    assert "has changed" in post(client, "/replay", **choice)["games"][0]["no_heatmap"]
    post(client, "/watch", players=[name, "scan"], map=1)
    assert post(client, "/heatmap", player=name, history=[])["percent"] == [[50], [100]]


def test_a_pretrained_memory_is_offered_only_on_a_board_of_its_size(connect, tmp_path, monkeypatch):
    rules = asdict(PRESETS["popgym-easy"])
    metadata = {"rules": json.dumps(rules), "observation": json.dumps({"name": "last"})}
    save_file({}, tmp_path / "gru.safetensors", metadata)
    monkeypatch.setattr(catalog, "PRETRAINED", tmp_path)
    client = connect(SMALL)
    for asked, offered in ((None, False), (rules, True)):
        names = [player["name"] for player in post(client, "/rules", rules=asked)["players"]]
        assert ("pretrained/gru" in names) == offered


def test_a_bot_gains_and_loses_its_heatmap_as_its_files_are_edited(connect, tmp_path):
    base, name = tmp_path / "base.py", f"{tmp_path / 'bot.py'}:Bot"
    (tmp_path / "bot.py").write_text("from base import Base\nclass Bot(Base): ...\n")
    plain = "class Base:\n    def next_move(self, result): return 0, 0\n"
    base.write_text(plain)
    client = connect(Rules(1, 1, (1,)), players=[name])
    for source, has_one in (
        (plain + "    def heatmap(self, history): return [[1]]\n", True),
        (plain, False),
        ("class Base(", False),
    ):
        base.write_text(source)
        assert client.get("/setup").json()["players"][0]["heatmap"] == has_one
        game, _ = post(client, "/watch", players=[name, "scan"], map=1)["games"]
        assert (game["heatmap_player"] == name) == has_one
        heatmap = client.post("/heatmap", json={"player": name, "history": []})
        assert heatmap.status_code == (200 if has_one else 400)


def test_a_heatmap_is_given_every_repeat_and_scores_the_next_one(connect, tmp_path):
    (tmp_path / "bot.py").write_text(
        "class Bot:\n    def next_move(self, result): return 0, 0\n"
        "    def heatmap(self, history): return [[len(history)], [2000], [1000]]\n"
    )
    name = f"{tmp_path / 'bot.py'}:Bot"
    client = connect(Rules(3, 1, (1,)), players=[name])
    query = {"player": name, "history": [shot(0, 0, "miss")] * 4000}
    assert post(client, "/heatmap", **query)["percent"] == [[0], [100], [50]]
    again = post(client, "/heatmap", **query, aim={"x": 0, "y": 0})
    assert again["percent"] == [[100], [50], [25]]
