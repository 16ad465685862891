import pytest
from playwright.sync_api import expect

from battleship.game.rules import PRESETS
from browser.steps import (
    choose,
    choose_rules,
    entries,
    headline,
    picture,
    press,
    settled,
    start_game,
    use_rules,
)


@pytest.mark.slow
def test_rules_change_with_no_restart_and_a_game_waits_under_its_own(visit):
    page = visit("play")
    start_game(page)
    choose_rules(page, preset="sea-battle")
    expect(page.locator(".ship-list button")).to_have_count(10)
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


def test_choices_and_hand_typed_rules_outlast_other_rules(visit):
    page = visit("play", size=(6, 4), fleet="(3, 2, 1)")
    expect(page.locator(".ship-list button")).to_have_count(3)
    choose(page, "Opponent", "parity")
    choose(page, "It hides its fleet", "edges")
    page.get_by_label("Another shot after a hit").check()
    use_rules(page, preset="small")
    with page.expect_request("**/api/games") as sent:
        press(page, "Start game")
    game = sent.value.post_data_json
    assert (game["opponent"], game["options"]) == (
        "parity",
        {"placer": "edges", "extra_shot": True},
    )
    with page.expect_request("**/api/rules") as sent:
        use_rules(page, preset="by hand")
    rules = sent.value.post_data_json["rules"]
    assert (rules["width"], rules["height"], rules["fleet"]) == (6, 4, [3, 2, 1])


def test_a_plain_fleet_is_read_and_any_other_gets_an_example(visit):
    page = visit("play")
    page.route("**/api/rules", lambda r: r.fulfill(status=400, json={"error": r.request.post_data}))
    page.locator("#rules").click()
    for answer, texts in (
        ('"fleet":[4,3,2]', ["4-3-2", "[4, 3, 2]", " 4 - 3 - 2, ", "4/3/2"]),
        ("as a whole number: 4 3 2", ["4 3 x", "4 -3", "2.5", "0", "2x3"]),
    ):
        for text in texts:
            page.get_by_label("Lengths of the ships").fill(text)
            page.keyboard.press("Enter")
            expect(page.locator("dialog .refusal")).to_contain_text(answer)


@pytest.mark.parametrize("path", ["setup", "rules"])
def test_a_reload_that_fails_says_so_and_shows_no_other_rules(visit, path):
    page = visit("play", preset="small")
    page.route(f"**/api/{path}", lambda route: route.abort(), times=1)
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("The server does not answer")
    expect(page.locator(".board")).to_have_count(0)
    press(page, "Try again")
    expect(page.locator("#rules")).to_have_text("Rules: small")


def test_a_list_of_players_gets_the_letters_typed_in_it(visit):
    page = visit("advisor")
    players = page.get_by_label("Advisor", exact=True)
    players.press_sequentially("champion")
    settled(page)
    expect(players).to_have_value("champion")
    expect(entries(page)).to_have_count(0)
    players.dispatch_event("pointerdown")  # a choice by mouse gives the keys back
    choose(page, "Advisor", "density")
    page.keyboard.press("m")
    expect(entries(page)).to_have_count(1)


def test_there_is_a_way_back_to_the_rules_of_every_game(serving, visit):
    with serving(PRESETS["popgym-easy"]) as url:
        page = visit("play", url=url)
        for rules in ({"size": (6, 5), "fleet": "2"}, {"size": (4, 4)}, {"preset": "small"}):
            start_game(page)
            use_rules(page, **rules)
        typed = "6x5, ships 2, a sink is not announced, longest ship first"
        for preset, title in (("popgym-easy", "popgym-easy"), (typed, "6×5")):
            use_rules(page, preset=preset)
            expect(page.locator("#rules")).to_have_text(f"Rules: {title}")
            expect(headline(page)).to_have_text("Your shot")
