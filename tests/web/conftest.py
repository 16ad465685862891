import threading
from contextlib import ExitStack, closing, contextmanager

import pytest

from battleship import Rules
from battleship.cli import main
from battleship.web.api import Api
from battleship.web.replays import SavedGames
from battleship.web.roster import Roster
from battleship.web.server import listen, make_server


@contextmanager
def running(api):
    server = make_server(api)
    with listen(0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def serve():
    """Start a real server on a free port, and return its address."""
    with ExitStack() as stack:

        def start(rules=None, players=(), checkpoints=(), replay=None, seed=0, placers=()):
            evaluation = SavedGames(replay) if replay else None
            rules = evaluation.rules if evaluation else rules or Rules()
            roster = stack.enter_context(
                closing(Roster(rules, players, checkpoints, placers=placers))
            )
            return stack.enter_context(running(Api(roster, evaluation, seed)))

        yield start


@pytest.fixture(scope="session")
def scores(tmp_path_factory):
    """An evaluation of two players on twelve small maps."""
    folder = tmp_path_factory.mktemp("evaluation")
    maps, out = folder / "maps.json", folder / "scores"
    assert main(["maps", "env=small", "count=12", f"out={maps}"]) == 0
    options = ["env=small", "players=[density,scan]", f"maps={maps}", f"out={out}"]
    assert main(["evaluate", *options]) == 0
    return out
