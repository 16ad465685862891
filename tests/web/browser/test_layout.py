import re

import pytest
from playwright.sync_api import expect

from browser.steps import (
    DESKTOP,
    PHONE,
    cell,
    choose,
    choose_rules,
    entries,
    headline,
    picture,
    press,
    start_game,
)

LOOKS = """place => [...document.querySelectorAll(`${place}, ${place} *`)]
    .flatMap((element) => [...element.classList])"""
# The classes on a board that lay it out, or only restate a mark that has its own entry.
NO_MARKS = {"board", "ranks", "files", "sea", "grid", "cell", "ships", "upright", "placing"}
NO_MARKS |= {"readout", "inviting", "tiny", "hot", "fired", "occupied"}


@pytest.mark.slow
@pytest.mark.parametrize(("size", "viewport"), [("desktop", DESKTOP), ("phone", PHONE)])
def test_every_mode_fits_the_screen_and_explains_its_marks(visit, size, viewport):
    page = visit("play", viewport, preset="hasbro")

    def check(name):
        picture(page, f"{size}-{name}")
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        drawn, explained = (set(page.evaluate(LOOKS, place)) for place in (".board", "#legend"))
        assert drawn - NO_MARKS <= explained

    expect(headline(page)).to_have_text("Your fleet is ready")
    page.locator(".ship-list button").first.click()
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
    expect(page.get_by_text(re.compile("Exact:|Estimate, within 0"))).to_have_count(2)
    check("watch")
    page.get_by_role("link", name="Advisor").click()
    choose(page, "Advisor", "champion")
    for turn, key in enumerate("mmhm", 1):
        expect(headline(page)).to_contain_text(f"Turn {turn}:")
        page.get_by_label("which ship?").select_option(index=2)
        page.keyboard.press(key)
    expect(entries(page)).to_have_count(4)
    expect(page.locator(".cell .letter")).to_have_text("R")
    expect(page.get_by_text("% to hit")).to_be_visible()
    check("advisor")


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


@pytest.mark.slow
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


def test_on_a_phone_each_board_is_under_its_title_and_a_score_is_no_percentage(visit):
    page = visit("watch", PHONE, size=(10, 10), fleet="2")
    choose(page, "First player", "density")
    tops = [each.bounding_box()["y"] for each in page.locator("figure > *").all()[:4]]
    assert tops == sorted(set(tops))
    expect(page.locator("figure > *").first).to_contain_text("Its heatmap")
    page.locator(".scores [data-cell=A1]").first.click()
    expect(page.locator(".scores .readout").first).to_have_text("A1, score 50")
