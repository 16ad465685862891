"""A result goes to the cell that was on show, and only the user changes that cell.

Under the contest's rules the champion advises H5, and after a miss G6.
"""

import re

import pytest
from playwright.sync_api import expect

from browser.steps import (
    NARROW,
    cell,
    choose,
    entries,
    fits,
    headline,
    hold,
    picture,
    press,
    settled,
)


def on_show(page):
    """The cell that the heading, the large cell and the board name, which must be one."""
    heading, large, aimed = page.evaluate("""() => [
        document.querySelector("h2").textContent,
        document.querySelector("#call").textContent,
        [...document.querySelectorAll(".cell:has(.aim)")].map((cell) => cell.dataset.cell),
    ]""")
    assert re.findall(r"[A-J]\d+", heading)[-1:] == re.findall(r"[A-J]\d+", large) == aimed
    return aimed[0] if aimed else None


def do(page, steps):
    """Each step is a cell, `entry N`, `reload`, `advisor NAME`, `habits NAME` or a button."""
    for step in re.split("[,;] ", steps):
        word, _, detail = step.partition(" ")
        if re.fullmatch(r"[A-J]\d+", step):
            cell(page, "Their waters", step).click()
        elif word == "entry":
            entries(page).nth(-int(detail)).click()
        elif word == "reload":
            page.reload()
        elif word in ("advisor", "habits"):
            choose(page, "Advisor" if word == "advisor" else "They hide their fleet", detail)
        else:
            press(page, step)
        settled(page)
        on_show(page)


def recorded(page):
    return "; ".join(reversed(entries(page).all_text_contents())).replace(",", "")


@pytest.fixture
def page(visit, contest):
    return visit("advisor", url=contest)


@pytest.mark.parametrize(
    ("steps", "shots"),
    [
        ("Miss; entry 1, Hit; Miss", "H5 hit; G6 miss"),
        ("Miss; entry 1, Remove this shot; Miss", "G6 miss"),
        ("Miss; entry 1, A1, Miss; Miss", "A1 miss; G6 miss"),
        ("Miss; entry 1, Hit; J10; Undo; Miss", "H5 miss; J10 miss"),
        ("advisor density; Miss", "H5 miss"),
        ("habits edges; reload; Miss", "H5 miss"),
        ("Sink; G5, Hit; Sink", "G5 hit; H5 sank a ship"),
        ("Sink; G5, Hit; F5, Hit; Sink", "G5 hit; F5 hit; H5 sank a ship"),
        ("Sink; A1, Sink; Hit; Miss", "A1 hit; H5 miss"),
        ("A1, Miss; B1, Sink; New game, Undo; entry 1, Hit; Miss", "A1 hit; B1 miss"),
        ("A1, Miss; Undo; Hit", "A1 hit"),
        ("Miss; H5; H4, Hit", "H5 miss; H4 hit"),
        ("Miss; entry 1; reload; Hit", "H5 hit"),
        (
            "A1, Hit; B1, Sink; entry 1, Remove this shot; J10, Cancel, Miss",
            "A1 hit; B1 sank a ship; J10 miss",
        ),
    ],
)
def test_a_result_goes_to_the_cell_on_show(page, steps, shots):
    do(page, steps)
    assert recorded(page) == shots


def test_a_shot_is_not_moved_onto_another(page):
    do(page, "Miss, Miss; entry 1, G6, Hit")
    expect(page.locator(".refusal")).to_contain_text("G6 is taken by shot 2")
    assert recorded(page) == "H5 miss; G6 miss"
    do(page, "H4")
    expect(headline(page)).to_have_text("Move H5 to H4?")


def test_other_advice_is_offered_and_taken_only_when_asked(page):
    offer = page.locator("#offer")
    expect(offer).to_be_hidden()
    do(page, "advisor density")
    assert on_show(page) == "H5"
    picture(page, "advisor-offer")
    do(page, "Use the advice: E5")
    assert on_show(page) == "E5"
    expect(offer).to_be_hidden()


def test_results_entered_while_the_advisor_loads_keep_their_cells(page):
    held = hold(page, "**/api/advice")
    page.get_by_label("Advisor", exact=True).select_option("density")
    press(page, "Miss")
    assert on_show(page) is None
    page.keyboard.press("h")  # with no cell on show, it has none to go to
    cell(page, "Their waters", "A1").click()
    press(page, "Hit")
    assert len(held) == 1
    page.unroute("**/api/advice")
    settled(page)
    assert recorded(page) == "H5 miss; A1 hit"
    assert on_show(page) in ("A2", "B1")
    do(page, "Undo")
    assert (recorded(page), on_show(page)) == ("H5 miss", "A1")


@pytest.mark.parametrize("preset", [None, pytest.param("hasbro", marks=pytest.mark.slow)])
def test_on_a_phone_the_board_and_the_results_keep_still(visit, contest, preset):
    page = visit("advisor", NARROW, url=contest, **{"preset": preset} if preset else {})
    places = """() => [".sea", ".answers"].map((part) =>
        Math.round(document.querySelector(part).getBoundingClientRect().top + scrollY))"""
    start = page.evaluate(places)
    steps = "Sink; A1, Hit; B1, Sink; J10, Miss; J10; entry 1, J9, B1; Cancel; entry 1, Miss; C3"
    for number, step in enumerate(re.split("[,;] ", steps)):
        if preset and number:
            page.get_by_label("which ship?").select_option("4")
        do(page, step)
        assert page.evaluate(places) == start, step
        assert fits(page), step
        picture(page, f"narrow-advisor-{preset}-{number}")
