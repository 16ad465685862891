import csv
import json
import shutil

from playwright.sync_api import expect

from battleship import Rules, duel
from browser.steps import (
    choose,
    headline,
    picture,
    press,
)


class Left:
    """Both fire from left to right, so the one that hides on the left loses."""

    x = -1

    def place(self):
        return [(0, 0, 1, True)]

    def next_move(self, result):
        self.x += 1
        return self.x, 0


class Right(Left):
    def place(self):
        return [(2, 0, 1, True)]


def test_replay_opens_on_the_worst_game(site, visit):
    with (site.scores / "games.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    turns = {p: [int(r["turns"]) for r in rows if r["player"] == p] for p in ("density", "scan")}
    page = visit("")
    first = max(int(row["turns"]) for row in rows if row["player"] == rows[0]["player"])
    expect(headline(page)).to_contain_text(f": {first} turns")
    choose(page, "Player", "density")
    press(page, "Worst")
    expect(headline(page)).to_contain_text(f": {max(turns['density'])} turns")
    press(page, "Forward")
    expect(page.get_by_text("Exact:")).to_be_visible()
    picture(page, "replay")
    choose(page, "Player", "scan")
    press(page, "Best")
    expect(headline(page)).to_contain_text(f": {min(turns['scan'])} turns")
    expect(page.get_by_text("This player has none")).to_be_visible()


def test_replay_knows_checkpoints_by_their_hash_and_says_why_a_game_stopped(site, visit):
    kept, changed, *_, crasher = json.loads((site.scores / "results.json").read_text())["players"]
    page = visit("replay")
    expect(page.locator("h3")).to_have_text(kept["name"])
    expect(page.locator(".scores .cell:has(.aim)")).to_have_text("100")
    choose(page, "Player", changed["name"])
    expect(page.get_by_text("has changed since")).to_be_visible()
    expect(page.get_by_text("Exact:")).to_be_visible()
    assert page.locator(".scores .grid").inner_text().strip() == ""
    choose(page, "Player", crasher["name"])
    expect(page.locator(".refusal")).to_contain_text(crasher["faults"][0]["what"])
    page.get_by_role("link", name="Watch").click()
    expect(page.get_by_label("First player")).to_have_value(kept["name"])


def test_a_player_that_trained_on_the_maps_is_marked(site, serving, visit, tmp_path):
    file = shutil.copytree(site.scores, tmp_path / "scores") / "results.json"
    results = json.loads(file.read_text())
    results["players"][0]["trained_on"] = 6
    file.write_text(json.dumps(results))
    with serving(replay=file.parent) as url:
        page = visit("replay", url=url)
        expect(page.locator("option", has_text="(trained on these maps)")).to_have_count(1)
        expect(page.locator(".banner")).to_contain_text("trained on 6 of these 6 maps")


def test_a_duel_shows_each_players_own_opponents_and_who_won(serving, visit, tmp_path):
    duel({"Ann": Left, "Bo": Right}, env=Rules(3, 1, (1,)), games=2, out=str(tmp_path / "cup"))
    with serving(replay=tmp_path / "cup") as url:
        page = visit("", url=url)
        for player, ending in (("Ann", "3 turnsLost to Bo."), ("Bo", "1 turnWon against Ann.")):
            choose(page, "Player", player)
            expect(page.locator(".banner")).to_contain_text(ending)
        picture(page, "duel")


def test_choosing_a_rival_shows_the_other_side_of_the_same_game(serving, visit, tmp_path):
    players = ["scan", "random", "parity"]
    placers = ["uniform", "edges", "people"]
    duel(players, env="small", placer=placers, games=2, workers=1, out=str(tmp_path / "cup"))
    with serving(replay=tmp_path / "cup") as url:
        page = visit("", url=url)
        maps = page.get_by_label("Maps", exact=True)
        choose(page, "Player", "random")
        choose(page, "Maps", "against parity")
        game = page.get_by_label("Game", exact=True).input_value()
        for player, rival in (("parity", "random"), ("scan", "random"), ("random", "scan")):
            choose(page, "Player", player)
            expect(maps).to_have_value(f"against {rival}")
            expect(headline(page)).to_contain_text(f"Game {game}:")
