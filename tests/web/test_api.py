import json
from dataclasses import asdict

import numpy as np
import psutil
import pytest

from battleship import Board, Rules, Ship
from battleship.belief import Belief, posterior
from battleship.game.rules import PRESETS
from battleship.web import api, messages

SMALL = Rules(6, 6, (4, 3, 2))
FLEET = [asdict(ship) for ship in (Ship(0, 5, 4), Ship(5, 3, 3, False), Ship(0, 0, 2))]
CELLS = [{"x": x, "y": y} for x in range(6) for y in range(6)]


@pytest.fixture(scope="module")
def client(connect):
    return connect(SMALL)


def post(client, path, **body):
    response = client.post(path, json=body)
    assert response.status_code == 200, response.text
    return response.json()


def board_of(ships, rules=SMALL):
    return Board([Ship(**ship) for ship in ships], rules)


def refire(board, shots):
    """The results that the plain referee gives for these shots."""
    return [board.fire(shot["x"], shot["y"]).name.lower() for shot in shots]


def shot(x, y, result, **more):
    return {"x": x, "y": y, "result": result, **more}


@pytest.mark.parametrize("opponent", ["champion", "scan", "natural"])
def test_a_game_follows_the_rules_and_hides_the_fleet_until_the_end(client, opponent):
    game = post(client, "/games", opponent=opponent, ships=FLEET)
    for turn, cell in enumerate(CELLS):
        assert game["their_ships"] is None
        assert len(game["your_shots"]) == len(game["their_shots"]) == turn
        game = post(client, f"/games/{game['id']}/shots", **cell)
        if game["winner"]:
            break
    target, home = board_of(game["their_ships"]), board_of(FLEET)
    for board, shots in ((target, game["your_shots"]), (home, game["their_shots"])):
        assert refire(board, shots) == [each["result"] for each in shots]
    assert (target.won, home.won) == (game["winner"] == "you", game["winner"] == "opponent")
    assert client.post(f"/games/{game['id']}/shots", json=CELLS[-1]).status_code == 409
    assert client.get(f"/games/{game['id']}").json() == game


def test_games_on_different_hidden_maps_look_the_same_until_one_ends(client):
    games = [post(client, "/games", opponent="scan", ships=FLEET) for _ in range(2)]
    assert games[0] | {"id": 0} == games[1] | {"id": 0}
    ends = [post(client, f"/games/{game['id']}/resign") for game in games]
    assert ends[0]["their_ships"] != ends[1]["their_ships"]
    assert ends[0]["winner"] == "opponent"


def test_a_seed_repeats_the_hidden_map_and_no_seed_does_not(connect):
    def hidden(seed):
        client = connect(seed=seed)
        game = post(client, "/games", opponent="scan", **post(client, "/fleet"))
        return post(client, f"/games/{game['id']}/resign")["their_ships"]

    assert hidden(5) == hidden(5)
    assert hidden(None) != hidden(None)


def test_a_repeated_or_stray_shot_costs_no_turn(client):
    path = f"/games/{post(client, '/games', opponent='scan', ships=FLEET)['id']}"
    before = post(client, f"{path}/shots", x=3, y=4)
    repeat, stray = (client.post(f"{path}/shots", json={"x": x, "y": 4}) for x in (3, 6))
    assert (repeat.status_code, stray.status_code) == (409, 400)
    assert "already fired at D5" in repeat.json()["error"]
    assert client.get(path).json() == before


def test_the_game_left_alone_longest_is_dropped(connect, monkeypatch):
    monkeypatch.setattr(api, "MAX_MATCHES", 2)
    client = connect(SMALL)
    keys = [post(client, "/games", opponent="scan", ships=FLEET)["id"] for _ in range(2)]
    client.get(f"/games/{keys[0]}")
    keys.append(post(client, "/games", opponent="scan", ships=FLEET)["id"])
    assert [client.get(f"/games/{key}").status_code for key in keys] == [200, 404, 200]


def test_a_strategy_that_crashes_forfeits_on_that_turn_and_leaves_no_process(connect, tmp_path):
    bot = tmp_path / "bot.py"
    bot.write_text(
        "class Bot:\n    moves = [(1, 1), (2, 2)]\n"
        "    def next_move(self, result):\n        return self.moves.pop()\n"
    )
    children = set(psutil.Process().children())
    client = connect(SMALL, players=[f"{bot}:Bot"])
    key = post(client, "/games", opponent=f"{bot}:Bot", ships=FLEET)["id"]
    games = [post(client, f"/games/{key}/shots", **cell) for cell in CELLS[:3]]
    assert [game["winner"] for game in games] == [None, None, "you"]
    assert "IndexError" in games[-1]["failure"]
    assert set(psutil.Process().children()) <= children


def test_a_request_cannot_name_a_file_or_a_program(client, tmp_path):
    bot, trace = tmp_path / "bot.py", tmp_path / "trace"
    bot.write_text(f"open({str(trace)!r}, 'w')\nclass Bot: ...\n")
    for name in (f"{bot}:Bot", f"cmd:touch {trace}", str(tmp_path), "pretrained/../x"):
        for path, body in (
            ("/games", {"opponent": name, "ships": FLEET}),
            ("/watch", {"players": ["scan", name], "map": 1}),
            ("/heatmap", {"player": name, "history": []}),
            ("/advice", {"player": name, "history": []}),
        ):
            response = client.post(path, json=body)
            assert response.status_code == 400
            assert "Unknown player" in response.json()["error"]
    assert not trace.exists()
    assert client.get(client.base_url.join("/%2e%2e/server.py")).status_code == 404


@pytest.mark.parametrize(
    ("path", "body", "status", "reason"),
    [
        ("/fleet", b"{", 400, "not JSON"),
        ("/fleet", b"\xff\xfe\xfd", 400, "not JSON"),
        ("/fleet", b"[" * 60_000, 400, "nested"),
        ("/fleet", b" " * 70_000, 413, "64 KB"),
        ("/fleet", [], 400, "dictionary"),
        ("/nothing", {}, 404, "Not Found"),
        ("/setup", {}, 405, "Method"),
        ("/games", {"ships": FLEET}, 400, "opponent"),
        ("/games", {"opponent": "\ud800", "ships": FLEET}, 400, "player"),
        ("/games", {"opponent": "scan", "ships": FLEET[:2]}, 400, "the fleet is"),
        (
            "/games",
            {"opponent": "scan", "ships": [*FLEET[:2], FLEET[2] | {"y": 5}]},
            400,
            "overlap",
        ),
        (
            "/games",
            {"opponent": "scan", "ships": [*FLEET[:2], FLEET[2] | {"x": 5}]},
            400,
            "off the",
        ),
        ("/games/unknown/shots", {"x": 0, "y": 0}, 404, "gone"),
        ("/games/unknown/shots", {"x": True, "y": 0}, 400, "integer"),
        ("/games/unknown/shots", {"x": 0, "y": 0, "z": 0}, 400, "'z'"),
        ("/watch", {"players": ["scan"] * 3, "map": 1}, 400, "players"),
        ("/watch", {"players": ["scan"] * 2, "map": -1}, 400, "map"),
        ("/replay", {"player": "scan", "maps": "", "game": 1}, 400, "replay=FOLDER"),
        ("/heatmap", {"player": "scan", "history": []}, 400, "no heatmap"),
        ("/rules", {"rules": {"width": 10**9}}, 400, "from 1 to 20"),
        ("/rules", {"rules": {"fleet": [1] * 5000}}, 400, "1 to 52"),
        ("/rules", {"rules": {"fleet": [10**30]}}, 400, "cannot fit"),
        ("/rules", {"rules": {"sinks": "\ud800"}}, 400, ""),
        ("/rules", {"rules": {"\ud800": 1}}, 400, ""),
        ("/rules", {"rules": {"fleet": ["\udfff"]}}, 400, "fleet"),
        ("/posterior", {"history": [shot(0, 0, "\ud800")]}, 400, ""),
        ("/rules", {"rules": {"depth": 3}}, 400, "rules.depth"),
        ("/rules", {"rules": "configs/env/small.yaml"}, 400, "rules"),
        ("/rules", {"rules": {"fleet": [5] * 20, "placement": "uniform"}}, 400, "too crowded"),
        ("/posterior", {"rules": {"sinks": "hits"}, "history": [shot(0, 0, "hit")]}, 400, "`sunk`"),
        ("/posterior", {"history": [shot(9, 0, "hit")]}, 400, "off the"),
        ("/posterior", {"history": [shot(0, 0, "boom")]}, 400, "result"),
        ("/posterior", {"history": [shot(0, 0, "hit"), shot(0, 0, "miss")]}, 422, "before"),
        ("/posterior", {"history": [shot(0, 0, "hit", sunk=1)]}, 400, "sinks=named"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_its_reason(client, path, body, status, reason):
    content = body if isinstance(body, bytes) else json.dumps(body)
    response = client.post(path, content=content, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert reason in response.json()["error"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "elsewhere.invalid"}, 403),
        ({"Host": "localhost.elsewhere.invalid"}, 403),
        ({"Origin": "http://elsewhere.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9001"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
    ],
)
def test_only_the_local_page_is_answered(client, headers, status):
    response = client.post("/fleet", json={}, headers=headers)
    assert response.status_code == status
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]


def test_the_posterior_matches_a_count_by_hand(client):
    # A 2-ship through the hit at B1 of a 3x2 board lies left, right or up from it.
    odds = post(client, "/posterior", rules=asdict(Rules(3, 2, (2,))), history=[shot(1, 0, "hit")])
    assert (odds["exact"], odds["count"]) == (True, "3")
    assert odds["percent"] == [[33.33, 0], [100, 33.33], [33.33, 0]]


@pytest.mark.parametrize(
    ("placement", "placer", "chances"),
    [
        # Two 2-ships in a row of five leave A1, C1 or E1 free. Placed one after the other, they do
        # so in 3, 2 and 3 cases of 8: a first ship at either end leaves the second two places.
        ("sequential", None, [5 / 8, 1, 6 / 8, 1, 5 / 8]),
        ("sequential", "uniform", [2 / 3, 1, 2 / 3, 1, 2 / 3]),
        ("uniform", None, [2 / 3, 1, 2 / 3, 1, 2 / 3]),
    ],
)
def test_the_odds_follow_the_rules_own_placement(client, placement, placer, chances):
    rules = asdict(Rules(5, 1, (2, 2), placement=placement))
    odds = post(client, "/posterior", rules=rules, history=[], placer=placer)
    assert odds["exact"]
    assert np.ravel(odds["percent"]) / 100 == pytest.approx(chances, abs=1e-4)


@pytest.mark.parametrize("sinks", ["anonymous", "named", "silent", "hits"])
def test_following_the_advice_wins_well_before_the_board_runs_out(client, sinks):
    rules = Rules(7, 6, (4, 3, 2), sinks=sinks)
    board, history, query = board_of(FLEET, rules), [], {"rules": asdict(rules)}
    while cell := post(client, "/advice", player="champion", history=history, **query)["shot"]:
        result = board.fire(**cell).name.lower()
        history.append(shot(**cell, result=result, sunk=board.history[-1].sunk))
    assert board.won
    assert board.turns < 36


@pytest.mark.parametrize(
    ("history", "turn", "cell"),
    [
        ([shot(3, 4, "sink")], 1, "D5"),
        ([shot(0, 1, "miss"), shot(1, 0, "miss"), shot(0, 0, "hit"), shot(4, 4, "miss")], 3, "A1"),
    ],
)
def test_an_impossible_result_is_explained(client, history, turn, cell):
    response = client.post("/advice", json={"player": "density", "history": history})
    assert response.status_code == 422
    assert response.json()["turn"] == turn
    assert cell in response.json()["error"]


def test_advice_notices_ships_that_fit_alone_but_not_together(client):
    query = {"player": "density", "history": [shot(0, 0, "miss")]}
    response = client.post("/advice", json=query | {"rules": asdict(Rules(3, 2, (3, 3)))})
    assert response.status_code == 422


def test_watched_players_share_a_map_and_fire_where_their_heatmap_peaks(client):
    race = post(client, "/watch", players=["density", "scan"], map=3)
    for game in race["games"]:
        board = board_of(race["ships"])
        assert refire(board, game["shots"]) == [each["result"] for each in game["shots"]]
        assert board.won
    assert [bool(game["no_heatmap"]) for game in race["games"]] == [False, True]
    shots = race["games"][0]["shots"]
    for turn, fired in enumerate(shots):
        heat = np.array(post(client, "/heatmap", player="density", history=shots[:turn])["percent"])
        assert heat[fired["x"], fired["y"]] == heat.max() == 100
    assert post(client, "/watch", players=["density", "scan"], map=3) == race


@pytest.mark.parametrize("preset", ["hasbro", "sea-battle"])
def test_a_request_brings_its_own_rules(client, preset):
    rules = client.get("/setup").json()["presets"][preset]
    race = post(client, "/watch", rules=rules, players=["density", "parity"], map=1)
    for game in race["games"]:
        board = board_of(race["ships"], PRESETS[preset])
        refire(board, game["shots"])
        assert board.won
        assert messages.write_shots(board.history) == game["shots"]
    history = race["games"][0]["shots"][:-1]
    odds = post(client, "/posterior", rules=rules, history=history)["percent"]
    assert np.sum(odds) == pytest.approx(100 * sum(rules["fleet"]), abs=1)
    assert client.get("/setup").json()["rules"]["width"] == 6


def test_with_extra_shots_a_turn_lasts_until_a_miss_or_a_repeat(connect, tmp_path):
    bot = tmp_path / "bot.py"
    bot.write_text(
        "class Bot:\n    moves = [(0, 0), (1, 0), (1, 0), (0, 5), (3, 3)] + [(2, 2)] * 999\n"
        "    def next_move(self, result):\n        return self.moves.pop(0)\n"
    )
    client = connect(SMALL, players=[f"{bot}:Bot"])
    game = post(client, "/games", opponent=f"{bot}:Bot", ships=FLEET, options={"extra_shot": True})
    cells = iter(CELLS)
    while not game["winner"]:
        game = post(client, f"/games/{game['id']}/shots", **next(cells))
    *turns, last = game["turns"]
    marks = "".join(each["result"][0] for each in game["your_shots"])
    assert [turn["yours"] - 1 for turn in turns] == [len(run) for run in marks.split("m")[:-1]]
    assert [turn["theirs"] for turn in turns] == [3, 2] + [1] * (len(turns) - 2)
    assert (game["winner"], last["theirs"]) == ("you", 0)


@pytest.mark.parametrize(("counted", "top"), [(True, 100), (False, 99.99)])
def test_only_a_certainty_is_sent_as_0_or_100(counted, top):
    chances = np.array([[1, 1 - 1e-9, 1e-9, 0]])
    odds = messages.write_odds(Belief(1, chances, chances[None], False, counted=counted), [])
    assert odds["percent"] == [[top, 99.99, 0.01, 0]]


def test_the_computer_hides_its_fleet_with_a_placer_on_offer(connect, tmp_path):
    (tmp_path / "hide.py").write_text(
        f"def same():\n    return {[tuple(s.values()) for s in FLEET]}"
    )
    mine = f"{tmp_path / 'hide.py'}:same"
    client = connect(SMALL, placers=[mine])
    assert list(client.get("/setup").json()["placers"])[-1] == mine
    game = post(client, "/games", opponent="scan", ships=FLEET, options={"placer": mine})
    assert post(client, f"/games/{game['id']}/resign")["their_ships"] == FLEET
    for path, body in [
        ("/games", {"opponent": "scan", "ships": FLEET, "options": {"placer": "os:getcwd"}}),
        ("/posterior", {"history": [], "placer": "os:getcwd"}),
        ("/advice", {"history": [], "player": "champion", "placer": "os:getcwd"}),
    ]:
        assert "Unknown placer" in client.post(path, json=body).json()["error"]


def test_adaptive_remembers_only_the_shots_of_the_games_it_is_told_of(client):
    def rematch(after, shots=36):
        game = post(client, "/games", opponent="adaptive", ships=FLEET, after=after)
        for cell in CELLS[:shots]:
            if not game["winner"]:
                game = post(client, f"/games/{game['id']}/shots", **cell)
        return game

    assert rematch(rematch(None, shots=0)["id"], shots=0)["lessons"]["games"] == 0
    third = rematch(rematch(rematch(None)["id"])["id"])
    assert (third["winner"], len(third["their_shots"])) == ("opponent", 9)
    assert third["lessons"]["games"] == 3
    assert "You use the same fleet again." in third["lessons"]["habits"]
    assert third["lessons"]["percent"][5][4] > 60 > 20 > third["lessons"]["percent"][3][2]
    assert rematch("forgotten", shots=0)["lessons"]["games"] == 0


def test_the_advisor_can_assume_habits(client):
    odds = post(client, "/posterior", history=[], placer="edges")["percent"]
    np.testing.assert_allclose(
        odds, 100 * posterior([], SMALL, placer="edges").probability, atol=0.01
    )
    for placer, on_the_rim in ((None, False), ("edges", True)):
        advice = post(client, "/advice", history=[], player="posterior", placer=placer)["shot"]
        assert bool({0, 5} & {*advice.values()}) == on_the_rim


def test_the_page_opens_with_the_champion_and_offers_no_benchmark(client):
    setup = client.get("/setup").json()
    assert setup["players"][0]["name"] == "champion"
    assert {*setup["presets"]} == {"contest", "named", "hasbro", "sea-battle", "natural", "small"}


def test_a_refusal_calls_a_ship_by_its_name(client):
    history = [shot(0, 0, "hit", sunk=2), shot(9, 9, "hit", sunk=2)]
    query = {"rules": {"sinks": "hits"}, "player": "density", "history": history}
    error = client.post("/advice", json=query).json()["error"]
    assert error.startswith("Shot 2, a hit at J10,")
    assert "the cruiser" in error
    assert "2" not in error.removeprefix("Shot 2")


def test_a_game_says_when_the_one_before_it_is_forgotten(client):
    first = post(client, "/games", opponent="adaptive", ships=FLEET, after="gone")
    second = post(client, "/games", opponent="adaptive", ships=FLEET, after=first["id"])
    assert (first["forgotten"], second["forgotten"]) == (True, False)
