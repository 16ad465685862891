"""A few servers, one Chromium and one tab serve all of these tests."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from battleship import Rules
from battleship.cli import main
from browser.steps import DESKTOP, settled, use_rules

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PATIENCE = 120_000  # milliseconds; the first request may have to compile kernels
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


@pytest.fixture(scope="package")
def tab(find_program):
    path = find_program("CHROMIUM", "chromium", "google-chrome")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[*FLAGS, "--disable-gpu"])
        context = browser.new_context(viewport=DESKTOP, reduced_motion="reduce")
        context.set_default_timeout(PATIENCE)
        yield context.new_page()


def retrain(checkpoint, bit):
    """Flip a low bit of the last weight."""
    data = bytearray(checkpoint.read_bytes())
    data[-4] ^= bit
    checkpoint.write_bytes(data)


@pytest.fixture(scope="package")
def site(serving, tmp_path_factory):
    """A 5x5 evaluation with two checkpoints. One has since moved, and the other has changed."""
    folder = tmp_path_factory.mktemp("site")
    kept, changed = (folder / "runs" / f"{name}.safetensors" for name in ("kept", "changed"))
    kept.parent.mkdir()
    for file in (kept, changed):
        shutil.copy(Path(__file__).parents[2] / "fixtures/run-format-1/best.safetensors", file)
    retrain(changed, 1)
    file = folder / "<img src=x>.py"
    file.write_text(BOTS)
    crasher, painter = f"{file}:Crasher", f"{file}:Painter"
    rules = ["env.width=5", "env.height=5", "env.fleet=[3,2]"]
    maps, out = folder / "maps.json", folder / "scores"
    assert main(["maps", *rules, "count=6", f"out={maps}"]) == 0
    entrants = [f"ckpt=[{kept},{changed}]", f"players=[density,scan,{crasher}]"]
    main(["evaluate", *rules, *entrants, f"maps={maps}", f"out={out}", "workers=1"])
    retrain(changed, 2)
    moved = kept.rename(folder / "moved.safetensors")
    with serving(checkpoints=[moved, changed], replay=out) as url:
        yield SimpleNamespace(url=url, scores=out, crasher=crasher, painter=painter)


@pytest.fixture(scope="package")
def bots(serving, site):
    """Offers users' classes. Each costs a process whenever the page loads, so `site` has none."""
    with serving(Rules(5, 5, (3, 2)), players=[site.crasher, site.painter]) as url:
        yield url


@pytest.fixture(scope="package")
def contest(serving):
    with serving() as url:
        yield url


@pytest.fixture
def visit(tab, site):
    """Open a mode as a newcomer. A script error or a request to another host fails the test."""
    faults, urls = [], {site.url}
    listeners = {
        "weberror": lambda failure: faults.append(failure.error),
        "console": lambda line: "Security Policy" in line.text and faults.append(line.text),
        "request": lambda sent: sent.url.startswith(tuple(urls)) or faults.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.context.on(event, listener)

    def open_mode(mode, viewport=DESKTOP, new_tab=False, url=site.url, **rules):
        urls.add(url)
        page = tab.context.new_page() if new_tab else tab
        page.set_viewport_size(viewport)
        if page.url != f"{url}/icon.svg":
            page.goto(f"{url}/icon.svg")
        page.evaluate("sessionStorage.clear()")
        page.goto(f"{url}/#{mode}")
        settled(page)
        if rules:
            use_rules(page, **rules)
        return page

    yield open_mode
    tab.goto(f"{site.url}/icon.svg")  # or this page's requests would run on into the next test
    tab.unroute_all(behavior="ignoreErrors")
    for page in tab.context.pages[1:]:
        page.close()
    for event, listener in listeners.items():
        tab.context.remove_listener(event, listener)
    assert not faults
