import re

import pytest
from playwright.sync_api import expect

from battleship import Board, Rules, Ship
from battleship.belief import posterior
from browser.steps import cell, choose, enter, entries, headline, picture, press, settled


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


@pytest.mark.parametrize("sinks", [pytest.param("named", marks=pytest.mark.slow), "hits"])
def test_the_advisor_explains_undoes_and_wins(visit, sinks):
    page = visit("advisor", size=(5, 4), sinks=sinks)
    choose(page, "Advisor", "champion")
    table = Board([Ship(0, 3, 3), Ship(4, 0, 2, False)], Rules(5, 4, (3, 2), sinks=sinks))
    if page.locator("#offer").is_visible():
        page.locator("#offer").click()
    expect(headline(page)).to_contain_text("Turn 1:")
    opening = headline(page).inner_text()
    page.get_by_label("which ship?").select_option(index=0)
    page.keyboard.press("s")
    expect(page.locator(".refusal")).to_contain_text("ship A (3). Nothing was recorded")
    cell(page, "Their waters", "A1").click()
    page.keyboard.press("h")
    expect(page.get_by_label("Shots so far")).to_have_text(
        "A1, hit" + " ship A (3)" * (sinks == "hits")
    )
    page.reload()
    expect(headline(page)).to_have_text(f"Turn 2: you fired at {opening.split()[-1]}")
    page.locator("#offer").click()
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
    page.get_by_role("button", name="Undo").dblclick()
    settled(page)
    expect(entries(page)).to_have_count(3)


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
    enter(page, "A1 m", "C3 m", "E5 m")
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


@pytest.mark.parametrize("way", ["correct", "undo"])
def test_a_refused_result_is_entered_again_on_the_cell_that_was_fired_at(visit, way):
    page = visit("advisor")
    enter(page, "C3 m")
    aim = page.locator("#call").inner_text()
    page.keyboard.press("s")
    expect(page.locator(".refusal")).to_contain_text(f"Shot 2, a sink at {aim},")
    if way == "correct":
        entries(page).click()
    else:
        press(page, "Undo")
    settled(page)
    page.keyboard.press("h")
    expect(entries(page)).to_have_text(["C3, hit"])
    page.reload()
    expect(headline(page)).to_have_text(f"Turn 2: you fired at {aim}")
    settled(page)
    page.keyboard.press("m")
    expect(entries(page)).to_have_text([f"{aim}, miss", "C3, hit"])


def test_a_ship_sunk_under_the_wrong_name_is_renamed_shot_by_shot(visit):
    page = visit("advisor", fleet="2 2", sinks="hits")
    enter(page, "A1 h 0", "B1 s 0")
    expect(page.locator(".afloat")).to_have_text("Afloat: ship B (2).")
    enter(page, "A1 h 1")
    expect(page.locator(".refusal")).to_contain_text("Shot 2, a sink at B1,")
    expect(page.locator(".blamed")).to_have_text("B1, sank ship A (2)")
    picture(page, "draft")
    page.reload()
    enter(page, "B1 s 1")
    expect(entries(page)).to_have_text(["B1, sank ship B (2)", "A1, hit ship B (2)"])
    expect(page.locator(".afloat")).to_have_text("Afloat: ship A (2).")
    press(page, "Undo")
    expect(entries(page)).to_have_text(["B1, sank ship A (2)", "A1, hit ship A (2)"])


def test_a_refusal_counts_shots_as_the_list_does_and_cancel_restores_it(visit):
    page = visit("advisor")
    enter(page, "A1 h", "E5 m", "B1 s")
    entries(page).last.click()
    press(page, "Remove this shot")
    expect(page.locator(".refusal")).to_contain_text("Shot 2, a sink at B1,")
    expect(entries(page)).to_have_text(["B1, sank a ship", "E5, miss"])
    expect(page.get_by_role("button", name="Miss", exact=True)).to_be_disabled()
    press(page, "Cancel")
    expect(entries(page)).to_have_text(["B1, sank a ship", "E5, miss", "A1, hit"])


def test_the_chosen_ship_stays_or_is_asked_for(visit):
    page = visit("advisor", sinks="hits")
    ship = page.get_by_label("which ship?")
    page.keyboard.press("h")
    expect(page.locator(".refusal")).to_contain_text("Choose the ship first")
    enter(page, "A1 h 0", "E5 h 1")
    page.reload()
    expect(ship).to_have_value("1")
    entries(page).last.click()
    page.reload()
    expect(ship).to_have_value("0")
    press(page, "Cancel")
    enter(page, "E4 s")
    expect(entries(page).first).to_have_text("E4, sank ship B (2)")
    expect(ship).to_have_value("")
