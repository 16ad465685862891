"""The page in real Chromium, on one server. SCREENSHOTS names a folder to keep pictures in."""

import csv
import json
import os
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from battleship import Board, Rules, Ship
from battleship.belief import posterior
from battleship.cli import main

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
DESKTOP, PHONE = {"width": 1280, "height": 860}, {"width": 360, "height": 740}
PATIENCE = 120_000  # milliseconds; the first request may have to compile kernels
LOOKS = """place => [...document.querySelectorAll(`${place}, ${place} *`)]
    .flatMap((element) => [...element.classList])"""
# The classes on a board that lay it out, or only restate a mark that has its own entry.
NO_MARKS = {"board", "ranks", "files", "sea", "grid", "cell", "ships", "upright", "harbour"}
NO_MARKS |= {"readout", "inviting", "stale", "tiny", "hot", "fired", "occupied"}
BOTS = """
import numpy as np

class Crasher:
    moves = [(1, 1), (0, 0)]
    def next_move(self, result):
        self.turn = getattr(self, "turn", -1) + 1
        return self.moves[self.turn]

class Painter:
    def __init__(self, rules):
        self.rules, self.turn = rules, -1
    def next_move(self, result):
        self.turn += 1
        return divmod(self.turn, self.rules.height)
    def heatmap(self, history):
        if len(history) == 1:
            raise KeyError("out of paint")
        scores = np.zeros((self.rules.width, self.rules.height))
        scores[0, :2] = 4, 1
        return scores
"""


@pytest.fixture(scope="module")
def browser():
    names = [os.environ["CHROMIUM"]] if "CHROMIUM" in os.environ else ["chromium", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("Chromium is missing. Put it on the PATH, or set CHROMIUM to it.")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*FLAGS, "--disable-gpu"])


def retrain(checkpoint, bit):
    """Flip a low bit of the last weight."""
    data = bytearray(checkpoint.read_bytes())
    data[-4] ^= bit
    checkpoint.write_bytes(data)


@pytest.fixture(scope="module")
def site(serve, tmp_path_factory):
    """A 5x5 evaluation with two checkpoints. One has since moved, and the other has changed."""
    folder = tmp_path_factory.mktemp("site")
    kept, changed = (folder / "runs" / f"{name}.safetensors" for name in ("kept", "changed"))
    kept.parent.mkdir()
    for file in (kept, changed):
        shutil.copy(Path(__file__).parents[1] / "fixtures/run-format-1/best.safetensors", file)
    retrain(changed, 1)
    bots = folder / "<img src=x>.py"
    bots.write_text(BOTS)
    crasher, painter = f"{bots}:Crasher", f"{bots}:Painter"
    rules = ["env.width=5", "env.height=5", "env.fleet=[3,2]"]
    maps, out = folder / "maps.json", folder / "scores"
    assert main(["maps", *rules, "count=6", f"out={maps}"]) == 0
    entrants = [f"ckpt=[{kept},{changed}]", f"players=[density,scan,{crasher}]"]
    main(["evaluate", *rules, *entrants, f"maps={maps}", f"out={out}", "workers=1"])
    retrain(changed, 2)
    moved = kept.rename(folder / "moved.safetensors")
    url = serve(players=[crasher, painter], checkpoints=[moved, changed], replay=out)
    return SimpleNamespace(url=url, scores=out, crasher=crasher, painter=painter)


@pytest.fixture
def visit(browser, site):
    """Open tabs in one window. A script error or a request to another host fails the test."""
    context = browser.new_context(viewport=DESKTOP, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE)
    faults = []

    def open_tab(mode, viewport=DESKTOP, **rules):
        page = context.new_page()
        page.set_viewport_size(viewport)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(site.url) or faults.append(sent.url))
        page.goto(f"{site.url}/#{mode}")
        if rules:
            choose_rules(page, **rules)
            expect(page.get_by_role("dialog")).to_have_count(0)
        settled(page)
        return page

    yield open_tab
    context.close()
    assert not faults


def choose_rules(page, preset=None, size=(), fleet=None, touching=None, sinks=None):
    page.locator("#rules").click()
    if preset:
        choose(page, "Preset", preset)
    for label, value in zip(("Width", "Height"), size, strict=False):
        page.get_by_label(label).fill(str(value))
    if fleet:
        page.get_by_label("Lengths of the ships").fill(fleet)
    if touching is not None:
        page.get_by_label("Ships may touch").set_checked(touching)
    if sinks:
        choose(page, "What a result tells", sinks)
    picture(page, f"rules-{page.viewport_size['width']}")
    press(page, "Use these rules")


def picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def cell(page, board, name):
    return page.get_by_label(board, exact=True).locator(f"[data-cell={name}]")


def fired(page, board):
    return page.get_by_label(board, exact=True).locator(".fired")


def headline(page):
    return page.locator("h2")


def entries(page):
    return page.get_by_label("Shots so far").get_by_role("listitem")


def settled(page):
    page.wait_for_selector("main > [aria-busy=false]", state="attached")


def choose(page, label, option):
    page.get_by_label(label, exact=True).select_option(option)
    settled(page)


def start_game(page, opponent="scan"):
    page.get_by_label("Opponent").select_option(opponent)
    press(page, "Start game")
    expect(headline(page)).to_have_text("Your shot")


def test_placing_ships_by_hand_and_playing_to_the_end(visit):
    page = visit("play", size=(5, 4), touching=False)
    press(page, "Clear")
    expect(page.get_by_role("button", name="Start game")).to_be_disabled()
    cell(page, "Your fleet", "E1").click()  # pushed back onto the board, to C1-E1
    cell(page, "Your fleet", "B2").click()
    expect(page.get_by_role("status")).to_contain_text("would touch ship A")
    press(page, "Rotate")
    cell(page, "Your fleet", "A3").click()
    with page.expect_request("**/api/games") as sent:
        start_game(page, "champion")
    assert sent.value.post_data_json["ships"] == [
        {"x": 2, "y": 0, "length": 3, "horizontal": True},
        {"x": 0, "y": 2, "length": 2, "horizontal": False},
    ]
    a1, b2 = (cell(page, "Enemy waters", name).bounding_box() for name in ("A1", "B2"))
    assert (a1["x"] < b2["x"], a1["y"] > b2["y"]) == (True, True)
    enemy_ships = page.locator(".battle > :first-child .ship")
    for turn, name in enumerate([f"{x}{y}" for x in "ABCDE" for y in range(1, 5)], 1):
        assert enemy_ships.count() == 0
        cell(page, "Enemy waters", name).click()
        expect(fired(page, "Enemy waters")).to_have_count(turn)
        if " win" in headline(page).inner_text():
            break
    expect(enemy_ships).to_have_count(2)
    press(page, "New game")
    expect(headline(page)).to_have_text("Your fleet is ready")


def test_adaptive_shows_what_it_has_learned_over_rematches(visit):
    page = visit("play")
    page.on("dialog", lambda question: question.accept())
    card = page.locator(".lessons:visible")
    expect(card).to_have_count(0)
    choose(page, "It hides its fleet", "edges")
    for games in ("1 game", "2 games"):
        with page.expect_request("**/api/games") as sent:
            start_game(page, "adaptive")
        assert sent.value.post_data_json["options"]["placer"] == "edges"
        for name in [f"{x}{y}" for x in "ABCDE" for y in range(1, 6)]:
            cell(page, "Enemy waters", name).click()
            settled(page)
            if " win" in headline(page).inner_text():
                break
        expect(card).to_contain_text(f"From {games}")
        picture(page, "adaptive-over")
        press(page, "New game")
    page.reload()
    expect(card).to_contain_text("From 2 games")
    picture(page, "adaptive-harbour")
    press(page, "Make it forget")
    start_game(page, "adaptive")
    expect(card).to_contain_text("Nothing yet")


def test_the_advisor_assumes_the_habits_that_are_chosen(visit):
    page = visit("advisor")
    corner = cell(page, "Their waters", "A1")
    for placer in (None, "people"):
        choose(page, "They hide their fleet", placer or "")
        chance = posterior([], Rules(5, 5, (3, 2)), placer=placer).probability[0, 0]
        expect(corner).to_have_text(f"{100 * chance:.0f}")
    page.reload()
    expect(page.get_by_label("They hide their fleet")).to_have_value("people")
    choose(page, "Advisor", "density")
    expect(page.get_by_text("This advisor ignores habits")).to_be_visible()
    picture(page, "advisor-people")


def test_a_game_by_keyboard_alone(visit):
    page = visit("play")
    expect(headline(page)).to_have_text("Your fleet is ready")
    to_clear, back_to_board = ["Tab"] * 9, ["Shift+Tab"] * 3
    for key in [*to_clear, "Enter", *back_to_board, "ArrowLeft", "ArrowDown", "r", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".dock small").first).to_have_text("B2–B4")
    for key in ["ArrowRight", "Enter", *["Tab"] * 7, "Enter"]:
        page.keyboard.press(key)
    expect(headline(page)).to_have_text("Your shot")
    for key in ("ArrowUp", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_attribute("aria-label", re.compile("D4, (miss|hit)"))


def test_tabs_keep_their_own_games_across_a_reload(visit):
    one, other = visit("play"), visit("play")
    for page, names in ((one, ["A1", "C3", "E5"]), (other, ["E1"])):
        start_game(page)
        for name in names:
            cell(page, "Enemy waters", name).click()
        expect(fired(page, "Enemy waters")).to_have_count(len(names))
    for page, turns in ((one, 3), (other, 1)):
        page.reload()
        expect(fired(page, "Enemy waters")).to_have_count(turns)
        expect(fired(page, "Your waters")).to_have_count(turns)
    other.once("dialog", lambda question: question.accept())
    press(other, "Give up")
    expect(other.locator("main .ship")).to_have_count(4)


def test_a_forgotten_game_leads_back_to_the_start(site, visit):
    page = visit("play")
    start_game(page)
    page.route("**/shots", lambda route: route.continue_(url=f"{site.url}/api/games/gone/shots"))
    cell(page, "Enemy waters", "A1").click()
    expect(page.get_by_role("alert")).to_contain_text("That game is gone")
    expect(headline(page)).to_have_text("Your fleet is ready")


def test_watching_steps_both_ways_and_survives_a_reload(visit):
    page = visit("play", preset="contest")
    page.get_by_role("link", name="Watch").click()
    choose(page, "First player", "champion")
    expect(page.get_by_text("Exact: 30,093,975,536 layouts")).to_have_count(2)
    expect(cell(page, "density: posterior", "A1")).to_have_text("8")
    expect(page.locator(".scores .cell:has(.aim)")).to_have_text(["100", "100"])
    for key in ["ArrowRight"] * 5 + ["ArrowLeft"]:
        page.keyboard.press(key)
    page.reload()
    expect(fired(page, "champion: heatmap")).to_have_count(4)
    expect(page.get_by_text("Exact:")).to_have_count(2)
    picture(page, "watch")
    press(page, "Play")
    expect(fired(page, "density: posterior").nth(5)).to_be_visible()
    press(page, "Last turn")
    expect(page.get_by_text("Finished in")).to_have_count(2)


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


@pytest.mark.parametrize("sinks", ["named", "hits"])
def test_the_advisor_explains_undoes_and_wins(visit, sinks):
    page = visit("advisor", size=(5, 4), sinks=sinks)
    choose(page, "Advisor", "champion")
    table = Board([Ship(0, 3, 3), Ship(4, 0, 2, False)], Rules(5, 4, (3, 2), sinks=sinks))
    expect(headline(page)).to_contain_text("Turn 1:")
    opening = headline(page).inner_text()
    page.keyboard.press("s")
    expect(page.locator(".refusal")).to_contain_text("ship A (3). Nothing was recorded")
    cell(page, "Their waters", "A1").click()
    page.keyboard.press("h")
    expect(page.get_by_label("Shots so far")).to_have_text(
        "A1, hit" + " ship A (3)" * (sinks == "hits")
    )
    page.reload()
    expect(headline(page)).to_have_text(re.compile("Turn 2: fire at (A2|A3|B1|C1)"))
    press(page, "New game")
    expect(headline(page)).to_have_text(opening)
    press(page, "Undo")
    expect(headline(page)).to_contain_text("Turn 2:")
    press(page, "Undo")
    settled(page)
    while not table.won:
        expect(headline(page)).to_contain_text(f"Turn {table.turns + 1}:")
        letter, row = page.locator("#call").inner_text()
        result = table.fire("ABCDE".index(letter), int(row) - 1)
        page.get_by_label("which ship?").select_option(index=table.history[-1].sunk or 0)
        press(page, result.name.title())
    expect(headline(page)).to_have_text(f"Won in {table.turns} turns")


def test_a_players_name_stays_text(site, visit):
    page = visit("watch")
    choose(page, "First player", site.crasher)
    expect(page.locator("h3").first).to_contain_text("<img src=x>")
    expect(page.get_by_role("status").first).to_contain_text("by forfeit")
    assert page.locator("main img").count() == 0


@pytest.mark.parametrize(("size", "viewport"), [("desktop", DESKTOP), ("phone", PHONE)])
def test_every_mode_fits_the_screen_and_explains_its_marks(visit, size, viewport):
    page = visit("play", viewport, preset="hasbro")

    def check(name):
        picture(page, f"{size}-{name}")
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        drawn, explained = (set(page.evaluate(LOOKS, place)) for place in (".board", "#legend"))
        assert drawn - NO_MARKS <= explained

    expect(headline(page)).to_have_text("Your fleet is ready")
    page.locator(".dock button").first.click()
    cell(page, "Your fleet", "E5").hover()
    check("placing")
    press(page, "Random")
    start_game(page, "density")
    for name in ("E5", "F6", "C3", "H8"):
        cell(page, "Enemy waters", name).click()
    expect(headline(page)).to_have_text("Turn 5")
    assert cell(page, "Enemy waters", "A1").bounding_box()["width"] >= 24
    check("play")
    page.get_by_role("link", name="Watch").click()
    choose(page, "First player", "champion")
    page.get_by_role("slider").fill("20")
    expect(page.get_by_text("Exact:")).to_have_count(2)
    check("watch")
    page.get_by_role("link", name="Advisor").click()
    choose(page, "Advisor", "champion")
    for turn, key in enumerate("mmhm", 1):
        expect(headline(page)).to_contain_text(f"Turn {turn}:")
        page.keyboard.press(key)
    expect(entries(page)).to_have_count(4)
    expect(page.get_by_text("% to hit")).to_be_visible()
    check("advisor")


def test_rules_change_with_no_restart_and_a_game_waits_under_its_own(visit):
    page = visit("play")
    start_game(page)
    choose_rules(page, preset="sea-battle")
    expect(page.locator(".dock button")).to_have_count(10)
    page.reload()
    expect(page.locator("#rules")).to_have_text("Rules: sea-battle")
    choose(page, "Opponent", "pretrained/ppo")
    expect(page.get_by_text("Trained for other rules: 10x10, ships 5 4 3 3 2")).to_be_visible()
    picture(page, "sea-battle")
    choose_rules(page, size=(3, 3))
    expect(page.get_by_role("dialog")).to_contain_text("cannot fit on a 3x3 board")
    press(page, "Cancel")
    choose_rules(page, size=(5, 5), fleet="[3, 2]", touching=True)
    expect(headline(page)).to_have_text("Your shot")


def test_a_hit_earns_another_shot_and_names_its_ship(visit):
    page = visit("play", size=(3, 1), fleet="3", sinks="hits")
    page.get_by_label("Another shot after a hit").check()
    start_game(page)
    cell(page, "Enemy waters", "A1").click()
    expect(headline(page)).to_have_text("Turn 1: fire again")
    expect(entries(page)).to_have_text(["A1, hit ship A (3)"])
    expect(cell(page, "Enemy waters", "A1")).to_have_text("A")
    for name in ("B1", "C1"):
        cell(page, "Enemy waters", name).click()
    expect(headline(page)).to_have_text("You win in 1 turn")
    expect(fired(page, "Your waters")).to_have_count(0)


def test_a_double_click_or_a_held_key_records_one_shot(visit):
    page = visit("advisor", size=(8, 8))
    choose(page, "Advisor", "density")
    page.get_by_role("button", name="Miss", exact=True).dblclick()
    settled(page)
    expect(entries(page)).to_have_count(1)
    for click_count in (1, 2):  # a slow double click, whose first reply has time to come
        page.mouse.down(click_count=click_count)
        page.mouse.up(click_count=click_count)
        settled(page)
    expect(entries(page)).to_have_count(2)
    for shots, key in ((3, "m"), (4, "Enter")):
        for _ in range(3):
            page.keyboard.down(key)
            settled(page)
        page.keyboard.up(key)
        expect(entries(page)).to_have_count(shots)


def test_the_aim_stays_where_the_user_fired(visit):
    page = visit("advisor")
    choose(page, "Advisor", "density")
    assert page.locator("#call").inner_text() != "A1"
    cell(page, "Their waters", "A1").click()
    page.reload()
    expect(page.locator("#call")).to_have_text("A1")
    page.keyboard.press("m")
    expect(entries(page)).to_have_text(["A1, miss"])
    page.reload()
    press(page, "Undo")
    settled(page)
    expect(entries(page)).to_have_count(0)
    expect(page.locator("#call")).to_have_text("A1")


def test_an_old_entry_is_corrected_and_the_change_undone_and_redone(visit):
    page = visit("advisor")
    for name in ("A1", "C3", "E5"):
        cell(page, "Their waters", name).click()
        page.keyboard.press("m")
        settled(page)
    before, after = ["E5, miss", "C3, miss", "A1, miss"], ["E5, miss", "C3, miss", "A1, hit"]
    entries(page).last.click()
    press(page, "Sink")
    expect(page.locator(".refusal")).to_contain_text("Nothing was recorded")
    picture(page, "editing")
    for label, shots in (("Hit", after), ("Undo", before), ("Redo", after)):
        press(page, label)
        expect(entries(page)).to_have_text(shots)
    cell(page, "Their waters", "C3").click()
    press(page, "Remove this shot")
    expect(entries(page)).to_have_text(["E5, miss", "A1, hit"])


def test_the_list_of_ships_leaves_the_result_keys_alone(visit):
    page = visit("advisor", fleet="3 1", sinks="named")
    choose(page, "Advisor", "density")
    ships = page.get_by_label("which ship?")
    ships.select_option(index=1)
    ships.press("s")
    expect(entries(page)).to_contain_text("sank ship B (1)")


def test_a_new_game_asks_before_it_drops_the_old_one(visit):
    page = visit("play")
    start_game(page)
    page.once("dialog", lambda question: question.dismiss())
    press(page, "New game")
    cell(page, "Enemy waters", "A1").click()
    expect(headline(page)).to_have_text("Turn 2")
    page.once("dialog", lambda question: question.accept())
    press(page, "New game")
    expect(headline(page)).to_have_text("Your fleet is ready")


def test_the_board_catches_up_after_a_lost_reply(visit):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page = visit("play")
    start_game(page)
    page.route("**/shots", lose_the_reply)
    cell(page, "Enemy waters", "A1").click()
    expect(fired(page, "Enemy waters")).to_have_count(1)
    expect(page.locator("#problem")).to_be_hidden()
    page.route("**/games/*", lambda route: route.abort(), times=1)  # and the first look too
    cell(page, "Enemy waters", "B1").click()
    expect(fired(page, "Enemy waters")).to_have_count(2)
    expect(page.locator("#problem")).to_be_hidden()


def test_a_ship_is_dragged_by_any_cell_and_goes_back_if_it_cannot_stay(visit):
    page = visit("play")
    press(page, "Clear")
    for name in ("A1", "A5"):
        cell(page, "Your fleet", name).click()
    for start, end, places in (
        ("B1", "D3", ["C3–E3", "A5–B5"]),
        ("A5", "C3", ["C3–E3", "A5–B5"]),
        ("B5", "B1", ["C3–E3", "A1–B1"]),
    ):
        cell(page, "Your fleet", start).drag_to(cell(page, "Your fleet", end))
        expect(page.locator(".dock small")).to_have_text(places)
    page.locator(".berth .ship").last.drag_to(cell(page, "Your fleet", "D5"))
    expect(page.locator(".dock small")).to_have_text(["C3–E3", "D5–E5"])


def test_a_finger_drags_a_ship_too(visit):
    page = visit("play", PHONE, fleet="3")
    press(page, "Clear")
    cell(page, "Your fleet", "A1").click()
    finger = page.context.new_cdp_session(page)
    for kind, name in (("touchStart", "A1"), ("touchMove", "A2"), ("touchMove", "B4")):
        box = cell(page, "Your fleet", name).bounding_box()
        point = {"x": box["x"] + 20, "y": box["y"] + 20}
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator(".dock small")).to_have_text("B4–D4")


def test_a_phone_opens_at_the_top_with_the_board_in_view(visit):
    page = visit("play", {"width": 360, "height": 640})
    start_game(page)
    for _ in ("started", "reloaded"):
        expect(page.get_by_label("Enemy waters", exact=True)).to_be_in_viewport(ratio=1)
        assert page.evaluate("scrollY") == 0
        page.evaluate("scrollTo(0, 300)")
        page.reload()


def font_size(element):
    return element.locator("span").evaluate("span => parseFloat(getComputedStyle(span).fontSize)")


def test_figures_can_be_read_on_a_phone_and_on_the_largest_board(visit):
    page = visit("replay", PHONE)
    corner = page.locator(".odds [data-cell=A1]").first
    expect(corner).to_have_text(re.compile(r"\d"))
    assert font_size(corner) >= 11
    page.get_by_role("link", name="Watch").click()
    for rules, viewport, figure in (
        ({"size": (10, 10), "fleet": "2"}, PHONE, "1"),  # 2 of 180 placements
        ({"size": (20, 20)}, DESKTOP, "<1"),
    ):
        page.set_viewport_size(viewport)
        choose_rules(page, **rules)
        expect(page.get_by_role("dialog")).to_have_count(0)
        choose(page, "First player", "scan")
        expect(corner).to_have_text(figure)
        assert font_size(corner) >= 11
        assert corner.bounding_box()["width"] >= 22
    picture(page, "desktop-20x20")
    page.set_viewport_size(PHONE)
    corner.click()
    expect(page.locator(".odds .readout").first).to_contain_text("A1, <1%")
    picture(page, "phone-20x20")


def test_the_arrow_keys_step_after_any_control_is_used(visit):
    for mode, player, number in (("watch", "First player", "Map"), ("replay", "Player", "Game")):
        page = visit(mode)
        choose(page, player, "scan")
        page.get_by_label(number, exact=True).fill("2")
        page.keyboard.press("Enter")
        settled(page)
        for turn, label in enumerate((number, player, "Turn", "Show ships", "Forward"), 1):
            page.get_by_label(label, exact=True).press("ArrowRight")
            expect(page.locator("output")).to_contain_text(f"Turn {turn} of")
        expect(page.get_by_label(player, exact=True)).to_have_value("scan")


def test_only_a_certainty_is_shown_as_0_or_100(visit):
    page = visit("watch")
    odds = {"percent": [[99.93, 100, 0.07, 0, 50]] * 5, "exact": False, "error": 1.2}
    page.route("**/posterior", lambda route: route.fulfill(json=odds))
    page.reload()
    column = page.locator(".odds .grid").first.locator("[data-cell^=A]")
    expect(column).to_have_text(["50", "", "<1", "100", ">99"])
    expect(page.get_by_text("Estimate, within 1.2 points")).to_have_count(2)


def test_a_forfeit_is_plain_at_once_and_messages_clear(site, visit):
    page = visit("watch")
    choose(page, "First player", site.crasher)
    expect(page.locator(".refusal")).to_have_text(re.compile("Forfeit · turn 3: .*IndexError"))
    expect(page.locator(".refusal")).to_be_in_viewport()
    picture(page, "forfeit")
    page.get_by_label("Map", exact=True).fill("1.5")
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_be_visible()
    expect(page.get_by_text("forfeit")).to_have_count(0)
    page.get_by_label("Map", exact=True).fill("2")
    choose(page, "First player", "scan")
    expect(page.locator("#problem")).to_be_hidden()
    expect(page.get_by_text("forfeit")).to_have_count(0)


def test_a_users_class_shows_its_heatmap_and_its_failure(site, visit):
    page = visit("watch")
    choose(page, "First player", site.painter)
    expect(cell(page, f"{site.painter}: heatmap", "A2")).to_have_text("25")
    for failures in (1, 0):
        press(page, "Forward")
        expect(page.get_by_text("out of paint")).to_have_count(failures)


def test_replay_knows_checkpoints_by_their_hash_and_says_why_a_game_stopped(site, visit):
    kept, changed, *_, crasher = json.loads((site.scores / "results.json").read_text())["players"]
    page = visit("replay")
    expect(page.locator("h3")).to_have_text(kept["name"])
    expect(page.locator(".scores .cell:has(.aim)")).to_have_text("100")
    choose(page, "Player", changed["name"])
    expect(page.get_by_text("the checkpoint has changed")).to_be_visible()
    expect(page.get_by_text("Exact:")).to_be_visible()
    assert page.locator(".scores .grid").inner_text().strip() == ""
    choose(page, "Player", crasher["name"])
    expect(page.locator(".refusal")).to_contain_text(crasher["faults"][0]["what"])
    page.get_by_role("link", name="Watch").click()
    expect(page.get_by_label("First player")).to_have_value(kept["name"])
