"""The page in real Chromium. Set SCREENSHOTS to a folder to keep a picture of each mode."""

import csv
import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from battleship import Board, Rules, Ship

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
DESKTOP, PHONE = {"width": 1280, "height": 860}, {"width": 360, "height": 740}
PATIENCE = 120_000  # milliseconds; the first request may have to compile kernels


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


@pytest.fixture(scope="module")
def contest(serve):
    return serve()


@pytest.fixture
def visit(browser):
    """Open tabs in one window. A script error or a request to another host fails the test."""
    context = browser.new_context(viewport=DESKTOP, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE)
    faults = []

    def open_tab(url, mode, viewport=DESKTOP):
        page = context.new_page()
        page.set_viewport_size(viewport)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{url}/#{mode}")
        return page

    yield open_tab
    context.close()
    assert not faults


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


def start_game(page, opponent="scan"):
    page.get_by_label("Opponent").select_option(opponent)
    press(page, "Start game")
    expect(headline(page)).to_have_text("Your shot")


def test_placing_ships_by_hand_and_playing_to_the_end(serve, visit):
    page = visit(serve(Rules(5, 4, (3, 2), touching=False)), "play")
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


def test_a_game_by_keyboard_alone(serve, visit):
    page = visit(serve(Rules(5, 5, (3,))), "play")
    expect(headline(page)).to_have_text("Your fleet is ready")
    to_clear, back_to_board = ["Tab"] * 8, ["Shift+Tab"] * 3
    for key in [*to_clear, "Enter", *back_to_board, "ArrowLeft", "ArrowDown", "r", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".dock small")).to_have_text("B2–B4")
    for key in [*["Tab"] * 5, "Enter"]:
        page.keyboard.press(key)
    expect(headline(page)).to_have_text("Your shot")
    for key in ("ArrowUp", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_attribute("aria-label", re.compile("D4, (miss|hit)"))


def test_tabs_keep_their_own_games_across_a_reload(contest, visit):
    one, other = visit(contest, "play"), visit(contest, "play")
    for page, names in ((one, ["A1", "C3", "E5"]), (other, ["J10"])):
        start_game(page)
        for name in names:
            cell(page, "Enemy waters", name).click()
        expect(fired(page, "Enemy waters")).to_have_count(len(names))
    for page, turns in ((one, 3), (other, 1)):
        page.reload()
        expect(fired(page, "Enemy waters")).to_have_count(turns)
        expect(fired(page, "Your waters")).to_have_count(turns)
    press(other, "Give up")
    expect(other.locator(".ship")).to_have_count(10)


def test_a_forgotten_game_leads_back_to_the_start(contest, visit):
    page = visit(contest, "play")
    start_game(page)
    page.route("**/shots", lambda route: route.continue_(url=f"{contest}/api/games/gone/shots"))
    cell(page, "Enemy waters", "A1").click()
    expect(page.get_by_role("alert")).to_contain_text("That game is gone")
    expect(headline(page)).to_have_text("Your fleet is ready")


def test_watching_steps_both_ways_and_survives_a_reload(contest, visit):
    page = visit(contest, "watch")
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


def test_replay_opens_on_the_worst_game(serve, visit, scores):
    with (scores / "games.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    turns = {p: [int(r["turns"]) for r in rows if r["player"] == p] for p in ("density", "scan")}
    page = visit(serve(replay=scores), "")
    expect(headline(page)).to_contain_text(f": {max(turns['density'])} turns")
    press(page, "Forward")
    expect(page.get_by_text("Exact:")).to_be_visible()
    picture(page, "replay")
    page.get_by_label("Player").select_option("scan")
    press(page, "Best")
    expect(headline(page)).to_contain_text(f": {min(turns['scan'])} turns")
    expect(page.get_by_text("This player has none")).to_be_visible()


def test_the_advisor_explains_undoes_and_wins(serve, visit):
    rules = Rules(5, 4, (3, 2), sinks="named")
    page, table = (
        visit(serve(rules), "advisor"),
        Board([Ship(0, 3, 3), Ship(4, 0, 2, False)], rules),
    )
    expect(headline(page)).to_contain_text("Turn 1:")
    opening = headline(page).inner_text()
    page.keyboard.press("s")
    expect(page.locator(".refusal")).to_contain_text("sink ship A (3). Nothing was recorded")
    cell(page, "Their waters", "A1").click()
    page.keyboard.press("h")
    expect(page.get_by_label("Shots so far")).to_have_text("A1, hit")
    page.reload()
    expect(headline(page)).to_have_text(re.compile("Turn 2: fire at (A2|B1)"))
    press(page, "New game")
    expect(headline(page)).to_have_text(opening)
    press(page, "Undo")
    expect(headline(page)).to_contain_text("Turn 2:")
    press(page, "Undo")
    while not table.won:
        expect(headline(page)).to_contain_text(f"Turn {table.turns + 1}:")
        letter, row = page.locator("#call").inner_text()
        result = table.fire("ABCDE".index(letter), int(row) - 1)
        page.get_by_label("If it sank").select_option(index=table.history[-1].sunk or 0)
        press(page, result.name.title())
    expect(headline(page)).to_have_text(f"Won in {table.turns} turns")


def test_a_players_name_stays_text(serve, visit, tmp_path):
    bot = tmp_path / "<img src=x>.py"
    bot.write_text("class Bot:\n    def next_move(self, result):\n        return 0, 0\n")
    page = visit(serve(Rules(4, 4, (2,)), players=[f"{bot}:Bot"]), "watch")
    expect(page.locator("h3").first).to_contain_text("<img src=x>")
    expect(page.get_by_role("status").first).to_contain_text("by forfeit")
    assert page.locator("main img").count() == 0


@pytest.mark.parametrize(("size", "viewport"), [("desktop", DESKTOP), ("phone", PHONE)])
def test_every_mode_fits_the_screen(contest, visit, size, viewport):
    page = visit(contest, "play", viewport)

    def check(name):
        picture(page, f"{size}-{name}")
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]

    expect(headline(page)).to_have_text("Your fleet is ready")
    check("placing")
    start_game(page, "density")
    for name in ("E5", "F6", "C3", "H8"):
        cell(page, "Enemy waters", name).click()
    expect(headline(page)).to_have_text("Turn 5")
    assert cell(page, "Enemy waters", "A1").bounding_box()["width"] >= 24
    check("play")
    page.get_by_role("link", name="Watch").click()
    expect(page.get_by_text("Turn 0 of")).to_be_visible()
    page.get_by_role("slider").fill("20")
    expect(page.get_by_text("Exact:")).to_have_count(2)
    check("watch")
    page.get_by_role("link", name="Advisor").click()
    for turn, key in enumerate("mmhm", 1):
        expect(headline(page)).to_contain_text(f"Turn {turn}:")
        page.keyboard.press(key)
    expect(page.get_by_label("Shots so far").get_by_role("listitem")).to_have_count(4)
    expect(page.get_by_text("% to hit")).to_be_visible()
    check("advisor")
