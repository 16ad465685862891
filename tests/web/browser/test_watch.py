import re

import pytest
from playwright.sync_api import expect

from battleship.game.rules import PRESETS
from browser.steps import cell, choose, fired, picture, press, settled


@pytest.mark.slow
def test_watching_steps_both_ways_and_survives_a_reload(visit):
    page = visit("play", preset="contest")
    page.get_by_role("link", name="Watch").click()
    choose(page, "First player", "champion")
    expect(page.get_by_text("Estimate, within 0.")).to_have_count(2)
    expect(cell(page, "density: posterior", "A1")).to_have_text("7")  # 8 if uniform
    expect(page.locator(".scores .cell:has(.aim)")).to_have_text(["100", "100"])
    for key in ["ArrowRight"] * 5 + ["ArrowLeft"]:
        page.keyboard.press(key)
    page.reload()
    expect(fired(page, "champion: heatmap")).to_have_count(4)
    expect(page.get_by_text("Estimate, within 0.")).to_have_count(2)
    picture(page, "watch")
    press(page, "Play")
    expect(fired(page, "density: posterior").nth(5)).to_be_visible()
    press(page, "Last turn")
    expect(page.get_by_text("Finished in")).to_have_count(2)


def test_a_players_name_stays_text(site, bots, visit):
    page = visit("watch", url=bots)
    choose(page, "First player", site.crasher)
    expect(page.locator("h3").first).to_contain_text("<img src=x>")
    expect(page.get_by_role("status").first).to_contain_text("by forfeit")
    assert page.locator("main img").count() == 0


def test_the_arrow_keys_step_after_any_control_is_used(visit):
    for mode, player, number in (("watch", "First player", "Map"), ("replay", "Player", "Game")):
        page = visit(mode)
        choose(page, player, "scan")
        for _ in ("a new number", "the same again"):
            page.get_by_label(number, exact=True).fill("")
            page.keyboard.type("2\n")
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


def test_a_forfeit_is_plain_at_once_and_messages_clear(site, bots, visit):
    page = visit("watch", url=bots)
    choose(page, "First player", site.crasher)
    expect(page.locator(".refusal")).to_have_text(re.compile("Forfeit · turn 3: .*IndexError"))
    expect(page.locator(".refusal")).to_be_in_viewport()
    picture(page, "forfeit")
    for text in ("1.5", "-1", ""):
        page.get_by_label("Map", exact=True).fill(text)
        page.keyboard.press("Enter")
        settled(page)
        expect(page.locator("#problem p")).to_contain_text("Map: type a whole number")
    expect(page.get_by_text("forfeit")).to_have_count(0)
    page.get_by_label("Map", exact=True).fill("2")
    choose(page, "First player", "scan")
    expect(page.locator("#problem")).to_be_hidden()
    expect(page.get_by_text("forfeit")).to_have_count(0)


def test_a_users_class_shows_its_heatmap_and_its_failure(site, bots, visit):
    page = visit("watch", url=bots)
    choose(page, "First player", site.painter)
    expect(cell(page, f"{site.painter}: heatmap", "A2")).to_have_text("25")
    expect(page.locator(".warning")).to_contain_text("a new instance")
    for failures in (1, 0):
        press(page, "Forward")
        expect(page.get_by_text("out of paint")).to_have_count(failures)


@pytest.mark.slow
def test_a_memory_is_given_its_repeats(serving, visit):
    name = "pretrained/popgym-easy"
    with serving(PRESETS["popgym-easy"], players=[name]) as url:
        with (page := visit("play", url=url)).expect_response("**/api/watch") as answer:
            page.get_by_role("link", name="Watch").click()
        cells = [(shot["x"], shot["y"]) for shot in answer.value.json()["games"][0]["shots"]]
        repeat = next(turn for turn, each in enumerate(cells) if each in cells[:turn])
        settled(page)
        for turn in range(repeat, repeat + 3):
            with page.expect_response("**/api/heatmap"):
                page.get_by_role("slider").fill(str(turn))
            expect(page.locator(".scores .cell:has(.aim)").first).to_have_text("100")
            picture(page, f"repeat-{turn - repeat}")
