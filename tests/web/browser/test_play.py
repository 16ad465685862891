import re

import pytest
from playwright.sync_api import expect

from browser.steps import (
    NARROW,
    cell,
    choose,
    entries,
    fired,
    fits,
    headline,
    hold,
    picture,
    press,
    settled,
    start_game,
)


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


@pytest.mark.slow
def test_adaptive_shows_what_it_has_learned_over_rematches(visit):
    page = visit("play")
    card = page.locator(".habits:visible")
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
    picture(page, "adaptive-placing")
    press(page, "Make it forget")
    start_game(page, "adaptive")
    expect(card).to_contain_text("Nothing yet")


@pytest.mark.slow
def test_a_game_by_keyboard_alone(visit):
    page = visit("play")
    expect(headline(page)).to_have_text("Your fleet is ready")
    to_clear, back_to_board = ["Tab"] * 9, ["Shift+Tab"] * 3
    for key in [*to_clear, "Enter", *back_to_board, "ArrowLeft", "ArrowDown", "r", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".ship-list small").first).to_have_text("B2–B4")
    for key in ["ArrowRight", "Enter", *["Tab"] * 7, "Enter"]:
        page.keyboard.press(key)
    expect(headline(page)).to_have_text("Your shot")
    for key in ("ArrowUp", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_attribute("aria-label", re.compile("D4, (miss|hit)"))


@pytest.mark.slow
def test_tabs_keep_their_own_games_across_a_reload(visit):
    one, other = visit("play"), visit("play", new_tab=True)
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
        expect(page.locator(".ship-list small")).to_have_text(places)
    page.locator(".ship-picture .ship").last.drag_to(cell(page, "Your fleet", "D5"))
    expect(page.locator(".ship-list small")).to_have_text(["C3–E3", "D5–E5"])


def test_the_ships_afloat_are_listed_where_sinks_name_them(visit):
    page = visit("play", size=(3, 1), fleet="1 1 1", sinks="named")
    start_game(page)
    names = [f"ship {letter} (1)" for letter in "ABC"]
    expect(page.locator(".afloat")).to_have_text(f"Afloat: {', '.join(names)}.")
    cell(page, "Enemy waters", "B1").click()
    names.remove(entries(page).locator("span").first.inner_text().removeprefix("B1, sank "))
    expect(page.locator(".afloat")).to_have_text(f"Afloat: {', '.join(names)}.")


def test_a_start_that_hangs_or_fails_says_so_and_keeps_the_fleet_on_show(visit):
    page = visit("play")
    places = page.locator(".ship-list small").all_inner_texts()
    held = hold(page, "**/api/games")
    page.evaluate("() => { const real = setTimeout; setTimeout = (act) => real(act, 100); }")
    press(page, "Start game")
    expect(page.locator("#problem")).to_contain_text("Still waiting")
    clear = page.locator("button", has_text="Clear").bounding_box()
    page.mouse.click(clear["x"] + 9, clear["y"] + 9)
    expect(page.locator(".ship-list small")).to_have_text(places)
    page.route("**/api/games", lambda route: route.fulfill(status=500), times=1)
    press(page, "Try again")
    expect(page.locator("#problem")).to_contain_text("The server failed (500)")
    assert len(held) == 1
    page.unroute("**/api/games")
    page.mouse.move(0, 0)
    press(page, "Try again")
    expect(headline(page)).to_have_text("Your shot")
    expect(page.locator("#problem")).to_be_hidden()


def test_the_second_click_on_a_button_does_nothing_where_it_lands(visit):
    page = visit("play")
    start_game(page)
    box = cell(page, "Enemy waters", "C3").bounding_box()
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    cell(page, "Enemy waters", "A1").click()
    expect(entries(page)).to_contain_text(["A1"])
    expect(fired(page, "Enemy waters")).to_have_count(1)


def test_what_the_server_has_forgotten_is_not_shown_as_known(site, visit):
    page = visit("play", size=(2, 1), fleet="2")
    card = page.locator(".habits:visible")
    start_game(page, "adaptive")
    for name in ("A1", "B1"):
        cell(page, "Enemy waters", name).click()
    press(page, "New game")
    expect(card).to_contain_text("From 1 game")
    gone = f"{site.url}/api/games/gone/lessons"
    page.route("**/lessons", lambda route: route.continue_(url=gone))
    page.reload()
    expect(card).to_contain_text("It has forgotten your games")
    expect(card.locator(".board")).to_be_hidden()


def test_old_odds_go_when_the_new_are_slow_or_fail(visit):
    page = visit("play")
    start_game(page)
    page.get_by_label("Show the odds").check()
    expect(page.get_by_text("Exact:")).to_be_visible()
    held = hold(page, "**/posterior")
    cell(page, "Enemy waters", "A1").click()
    expect(page.get_by_text("Counting…")).to_be_visible()
    expect(page.get_by_label("Enemy waters", exact=True)).to_have_text("")
    held[0].fulfill(status=500)
    expect(page.get_by_text("No odds. The server failed")).to_be_visible()


def test_adaptive_shows_what_it_learned_from_a_game_that_was_left(visit):
    page = visit("play")
    card = page.locator(".habits:visible")
    start_game(page, "adaptive")
    for name in ("A1", "C3", "E5"):
        cell(page, "Enemy waters", name).click()
    page.once("dialog", lambda question: question.accept())
    press(page, "New game")
    expect(card).to_contain_text("From 1 game")
    expect(card).to_contain_text("Each set of rules has its own memory")
    start_game(page, "adaptive")
    expect(card).to_contain_text("From 1 game")


def test_a_run_of_extra_shots_fits_the_narrowest_phone(visit, contest):
    def embellish(route):
        """The longest texts: a long name, two-digit scores, and a turn of many shots."""
        game = route.fetch().json()
        run = [{"x": x, "y": 9, "result": "sink", "sunk": None} for x in range(10)]
        run += [{"x": x, "y": 7, "result": "hit", "sunk": None} for x in range(10)]
        turns = [{"yours": 1, "theirs": len(run)}, {"yours": 0, "theirs": 0}]
        longest = {"opponent": "some/long/folder/" * 3, "their_shots": run, "turns": turns}
        route.fulfill(json=game | longest)

    page = visit("play", NARROW, url=contest, preset="sea-battle")
    page.evaluate("document.documentElement.style.fontFamily = 'DejaVu Sans'")
    assert fits(page)
    start_game(page)
    place = page.locator(".sea").first.bounding_box()
    page.route("**/shots", embellish)
    cell(page, "Enemy waters", "J10").click()
    expect(page.locator(".banner")).to_contain_text("20 shots, 20 hits, 10 sunk")
    picture(page, "narrow-play")
    assert fits(page)
    assert page.locator(".sea").first.bounding_box() == place
