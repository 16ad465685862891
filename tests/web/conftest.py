import os
import shutil
import threading
from contextlib import ExitStack, closing, contextmanager

import httpx
import pytest

from battleship import Rules
from battleship.arena import folder
from battleship.cli import main
from battleship.web.api import Api
from battleship.web.replays import SavedGames
from battleship.web.roster import Roster
from battleship.web.server import listen, make_server


@pytest.fixture(scope="session")
def serving():
    """A context manager that runs a real server on a free port, and gives its address."""

    @contextmanager
    def run(rules=None, players=(), checkpoints=(), replay=None, seed=0, placers=()):
        evaluation = SavedGames(replay) if replay else None
        rules = evaluation.rules if evaluation else rules or Rules()
        roster = Roster(rules, players, checkpoints, placers=placers)
        server = make_server(Api(roster, evaluation, seed))
        with closing(roster), listen(0) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                yield url
            finally:
                server.should_exit = True
                thread.join()

    return run


@pytest.fixture(scope="module")
def connect(serving):
    with ExitStack() as stack:

        def start(*arguments, **keywords):
            url = stack.enter_context(serving(*arguments, **keywords))
            client = httpx.Client(base_url=f"{url}/api", timeout=300, trust_env=False)
            return stack.enter_context(client)

        yield start


@pytest.fixture(scope="session")
def find_program():
    def find(variable, *names):
        names = [os.environ[variable]] if variable in os.environ else names
        if path := next(filter(None, map(shutil.which, names)), None):
            return path
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"{variable.title()} is missing. Put it on the PATH, or set {variable} to it.")

    return find


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr(folder, "_draw", lambda *_: None)


@pytest.fixture(scope="session")
def scores(tmp_path_factory):
    """An evaluation of two players on twelve small maps."""
    place = tmp_path_factory.mktemp("evaluation")
    maps, out = place / "maps.json", place / "scores"
    assert main(["maps", "env=small", "count=12", f"out={maps}"]) == 0
    options = ["env=small", "players=[density,scan]", f"maps={maps}", f"out={out}"]
    assert main(["evaluate", *options]) == 0
    return out
