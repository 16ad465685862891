"""A finger on a phone's screen, in Chromium and in Firefox."""

import json
import time
from itertools import product

import pytest

from browser.firefox import firefox
from browser.steps import PHONE

PATIENCE = 120  # seconds


class Phone:
    """`script` evaluates JavaScript. `touch` presses, moves through some points and lets go."""

    def __init__(self, script, touch):
        self.script, self.touch = script, touch

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not self.script(f"Boolean({condition})"):
            assert time.monotonic() < deadline, condition
            time.sleep(0.05)

    def settle(self):
        self.wait("document.querySelector('main > [aria-busy=false]')")

    def box(self, selector):
        return self.script(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")

    def centre(self, selector):
        box = self.box(selector)
        return {"x": round(box["x"] + box["width"] / 2), "y": round(box["y"] + box["height"] / 2)}

    def count(self, selector):
        return self.script(f"document.querySelectorAll('{selector}').length")

    def start(self):
        self.touch([self.centre(".start")])
        self.wait("document.querySelector('.battle')")
        time.sleep(0.5)  # or the next tap could be the second of a double tap


@pytest.fixture(scope="module")
def in_firefox(find_program, tmp_path_factory):
    program = find_program("FIREFOX", "firefox", "firefox-esr")
    with firefox(program, tmp_path_factory.mktemp("profile")) as send:
        send("SetWindowRect", **PHONE)

        def touch(points, times=1):
            first, *rest = ({"type": "pointerMove", **point} for point in points)
            down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
            actions = [first, down, *rest, up] * times
            finger = {"type": "pointer", "id": "finger", "parameters": {"pointerType": "touch"}}
            send("PerformActions", actions=[finger | {"actions": actions}])

        def script(code):
            return send("ExecuteScript", script=f"return {code}", args=[])["value"]

        yield Phone(script, touch), lambda url: send("Navigate", url=url)


@pytest.fixture
def in_chromium(visit):
    page = visit("play", {"width": 360, "height": 640})
    screen = page.context.new_cdp_session(page)
    screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def touch(points, times=1):
        steps = [("touchStart", points[:1]), *[("touchMove", [p]) for p in points[1:]]]
        now = time.time()  # the events' own times, which a busy machine does not stretch
        for index, (kind, where) in enumerate([*steps, ("touchEnd", [])] * times):
            event = {"type": kind, "touchPoints": where, "timestamp": now + 0.03 * index}
            screen.send("Input.dispatchTouchEvent", event)

    yield Phone(page.evaluate, touch), page.goto
    screen.detach()


@pytest.fixture(params=["in_chromium", pytest.param("in_firefox", marks=pytest.mark.slow)])
def play(request, site):
    """Opens Play on a square board, and places ships such as `A1 3`: a cell and a length."""
    phone, go = request.getfixturevalue(request.param)

    def open_page(*ships, size):
        go(f"{site.url}/icon.svg")
        phone.script("sessionStorage.clear()")
        go(f"{site.url}/#play")
        phone.settle()
        values = [size, size, " ".join(ship[3:] for ship in ships)]
        phone.script(f"""(() => {{
            document.querySelector("#rules").click();
            const inputs = document.querySelectorAll("dialog input:not([type=checkbox])");
            {json.dumps(values)}.forEach((value, index) => (inputs[index].value = value));
            document.querySelectorAll("dialog select")[1].value = "hits";
            document.querySelector("dialog form").requestSubmit();
        }})()""")
        phone.wait("!document.querySelector('dialog')")
        phone.settle()
        phone.script(
            "[...document.querySelectorAll('button')].find((b) => b.textContent == 'Clear').click()"
        )
        for ship in ships:
            phone.touch([phone.centre(f"[data-cell={ship[:2]}]")])
        phone.wait("document.querySelector('.start').ariaDisabled == 'false'")
        return phone

    return open_page


def test_a_finger_drags_a_ship(play):
    phone = play("A1 3", size=6)
    phone.touch([phone.centre(f"[data-cell={name}]") for name in ("A1", "A2", "B4")])
    phone.wait("document.querySelector('.ship-list small').textContent == 'B4–D4'")


def test_start_is_in_view_and_a_double_tap_on_it_fires_no_shot(play):
    phone = play("A1 3", size=10)
    start = phone.box(".start")
    assert (
        phone.box(".sea")["bottom"] < start["top"] < start["bottom"] < phone.script("innerHeight")
    )
    # Where the enemy's waters will be, as on a shorter screen.
    phone.script("document.querySelector('.start').style.bottom = '50%'")
    spot = phone.centre(".start")
    phone.touch([spot], times=2)
    phone.wait("document.querySelector('.battle')")
    phone.settle()
    assert phone.count(".fired") == 0


def test_the_board_stays_still_whatever_the_shots_say(play):
    phone = play("A1 2", "A3 2", size=3)
    phone.start()
    place = phone.box(".battle .sea")
    for turn, (column, row) in enumerate(product("ABC", "123"), 1):
        phone.touch([phone.centre(f"[data-cell={column}{row}]")])
        phone.wait(f"document.querySelectorAll('[role=gridcell].fired').length == {turn}")
        assert phone.box(".battle .sea") == place
        if phone.count(".over"):
            break
