from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from battleship import Rules
from battleship.arena import folder, schedule
from battleship.arena.evaluation import MapSet, Settings, evaluate
from battleship.arena.journal import JOURNAL_FILE, fingerprint
from battleship.players.lineup import line_up
from battleship.players.names import find_player
from battleship.support.errors import BattleshipWarning

pytestmark = pytest.mark.filterwarnings("ignore::battleship.support.errors.BattleshipWarning")

RULES = Rules(4, 4, (3, 2))
SETTINGS = Settings(workers=1, journal=Path("out"))


@pytest.fixture
def played(monkeypatch):
    """The first map of each chunk that was really played."""
    firsts, play = [], schedule.play_chunk
    monkeypatch.setattr(schedule, "play_chunk", lambda c: firsts.append(c.first) or play(c))
    return firsts


def run(settings=SETTINGS, player="parity", maps=0, progress=None):
    players = line_up([player], RULES, names=["entrant"])
    return evaluate(players, [MapSet.generate(230, maps, RULES)], settings, progress=progress)


def interrupt(settings=SETTINGS):
    def stop(name, done, _):
        if (name, done) == ("entrant", 200):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(settings, progress=stop)


@pytest.mark.usefixtures("no_plots")
def test_an_interrupted_evaluation_goes_on_to_the_same_results(played):
    settings = replace(SETTINGS, adjust=True, explain=True)
    interrupt(settings)
    with pytest.warns(BattleshipWarning, match="200 of 230 games"):
        resumed = run(settings)
    assert played == [0, 100, 200]
    (one,), (other,) = resumed.records, run(replace(settings, journal=None)).records
    assert (one.games, one.adjusted) == (other.games, other.adjusted)
    np.testing.assert_equal(one.shots, other.shots)
    folder.save(resumed, Path("out"))
    assert not Path("out", JOURNAL_FILE).exists()


@pytest.mark.parametrize(
    "change",
    [
        {"settings": replace(SETTINGS, seed=1)},
        {"settings": replace(SETTINGS, max_turns=9)},
        {"player": "random"},
        {"maps": 1},
    ],
)
def test_games_of_another_evaluation_are_not_reused(played, change):
    interrupt()
    run(**change)
    assert played == [0, 100, 0, 100, 200]


def test_a_torn_line_costs_one_chunk(played):
    interrupt()
    file = Path("out", JOURNAL_FILE)
    file.write_bytes(file.read_bytes()[:-50] + b"\xff")
    run()
    assert played == [0, 100, 100, 200]


@pytest.mark.parametrize("name", ["bot.py:Bot", "cmd:python bot.py", "bot:Bot"])
def test_a_player_changes_with_its_files(name):
    prints = []
    for file, text in [("bot.py", "1"), ("notes.txt", "1"), ("bot.py", "2"), ("helper.py", "1")]:
        Path(file).write_text(text)
        prints.append(fingerprint(find_player(name)))
    assert prints[0] == prints[1]
    assert len(set(prints)) == 3


def test_weights_count_and_objects_are_never_kept():
    recipe = find_player("run/best.safetensors")
    assert fingerprint(replace(recipe, weights=b"1")) != fingerprint(replace(recipe, weights=b"2"))
    assert fingerprint(lambda rules, seed: None) is None
