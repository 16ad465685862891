"""While the server is paused or out of reach, one steady message stands. Then the page goes on."""

import pytest
from playwright.sync_api import expect

from browser.steps import cell, choose, entries, fired, hold, press, settled, start_game

WATCH_MESSAGES = """() => {
    const box = document.querySelector("#problem");
    window.messages = [];
    const note = () => messages.push(box.hidden ? "" : box.querySelector("p").textContent);
    new MutationObserver(note).observe(box, { attributes: true, childList: true, subtree: true });
    const real = setTimeout;
    window.setTimeout = (action, delay) => real(action, delay / 5);
}"""


@pytest.fixture(params=["paused", "gone"])
def outage(request):
    """Cuts the page off, takes a step, and then takes it twice more while the message stands."""

    def run(page, step):
        page.evaluate(WATCH_MESSAGES)
        if request.param == "paused":
            hold(page, "**/api/**")
        else:
            page.route("**/api/**", lambda route: route.abort())
        step(0)
        expect(page.locator("#problem")).to_contain_text("play.py")
        page.evaluate("messages.length = 0")
        text = page.locator("#problem p").inner_text()
        for number in (1, 2):
            step(number)
            page.wait_for_timeout(400)  # longer than the page waits between attempts
        assert set(page.evaluate("messages")) <= {text}
        page.unroute("**/api/**")
        settled(page)
        expect(page.locator("#problem")).to_be_hidden()

    return run


def test_watch_recovers(visit, outage):
    page = visit("watch")
    choose(page, "First player", "density")
    outage(page, lambda _: press(page, "Forward"))
    expect(page.locator(".scores .cell:has(.aim)")).to_have_text(["100", "100"])
    expect(page.locator(".odds .cell:has(.aim)").first).not_to_be_empty()
    expect(page.get_by_text("No odds")).to_have_count(0)


def test_play_recovers_and_fires_each_shot_once(visit, outage):
    page = visit("play")
    start_game(page)
    outage(page, lambda number: cell(page, "Enemy waters", f"A{number + 1}").click())
    expect(fired(page, "Enemy waters")).to_have_count(3)


def test_the_advisor_recovers_with_every_result(visit, outage):
    page = visit("advisor")

    def miss(number):
        cell(page, "Their waters", f"A{number + 1}").click()
        page.keyboard.press("m")

    outage(page, miss)
    expect(entries(page)).to_have_text(["A3, miss", "A2, miss", "A1, miss"])
    expect(page.locator("h2")).to_contain_text("Turn 4: fire at")
