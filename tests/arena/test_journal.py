"""Going on after an interruption, and noticing that a player's code has changed."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import battleship
from battleship import BattleshipError, Rules
from battleship.arena import folder, referee, schedule
from battleship.arena.evaluation import MapSet, Settings, evaluate
from battleship.arena.journal import JOURNAL_FILE
from battleship.players.lineup import line_up
from battleship.players.names import find_player
from battleship.support.errors import BattleshipWarning

pytestmark = pytest.mark.filterwarnings("ignore::battleship.support.errors.BattleshipWarning")

RULES = Rules(4, 4, (3, 2))
SETTINGS = Settings(workers=1, journal=Path("out"))


class Slow:
    """Stands for a player behind an API. It scans, forwards or backwards."""

    def __init__(self, step=1):
        self.step = step

    def next_move(self, result):
        if result == 0:
            self.todo = [(x, y) for x in range(4) for y in range(4)][:: self.step]
        return self.todo.pop()


@pytest.fixture
def run(monkeypatch):
    """Scores 30 maps. `run.played` counts the games, and Ctrl-C comes after `stop` of them."""
    play = referee._play

    def run(player=Slow, settings=SETTINGS, maps=0, stop=None):
        def counted(*arguments):
            if run.played == stop:
                raise KeyboardInterrupt
            run.played += 1
            return play(*arguments)

        run.played = 0
        monkeypatch.setattr(referee, "_play", counted)
        players = line_up([player], RULES, names=["entrant"])
        return evaluate(players, [MapSet.generate(30, maps, RULES)], settings)

    return run


def interrupt(run, *arguments):
    with pytest.raises(KeyboardInterrupt):
        run(*arguments, stop=17)


@pytest.mark.usefixtures("no_plots")
@pytest.mark.parametrize(("series", "kept"), [(None, 17), (5, 15)])
def test_each_finished_game_is_kept_and_the_results_are_the_same(run, series, kept):
    settings = replace(SETTINGS, explain=True, series=series)
    interrupt(run, Slow, settings)
    with pytest.warns(BattleshipWarning, match=f"{kept} of 30 games.*entrant.*assumed"):
        resumed = run(Slow, settings)
    assert run.played == 30 - kept
    (one,), (other,) = resumed.records, run(Slow, replace(settings, journal=None)).records
    assert one.games == other.games
    np.testing.assert_equal(one.shots, other.shots)
    folder.save(resumed, Path("out"))
    assert not Path("out", JOURNAL_FILE).exists()


@pytest.mark.parametrize(
    ("change", "played"),
    [
        ({}, 13),
        ({"settings": replace(SETTINGS, seed=1)}, 30),
        ({"settings": replace(SETTINGS, max_turns=9)}, 30),
        ({"player": Slow(-1)}, 30),
        ({"maps": 1}, 30),
    ],
)
def test_games_of_another_evaluation_are_not_reused(run, change, played):
    interrupt(run, Slow(1))
    run(**{"player": Slow(1)} | change)
    assert run.played == played


def test_games_from_other_machines_are_kept_as_they_return(run, monkeypatch):
    def on_a_node(function, chunks):
        for chunk in chunks:
            assert chunk.journal.file is None
            yield function(chunk)

    monkeypatch.setattr(schedule, "run_on_ray", on_a_node)
    first = run("scan", replace(SETTINGS, backend="ray"))
    assert run("scan").records[0].games == first.records[0].games
    assert run.played == 0


def test_progress_is_reported_for_each_game():
    seen, maps = [], [MapSet.generate(3, 0, RULES)]
    evaluate(line_up([Slow, Slow], RULES), maps, progress=lambda _, done, __: seen.append(done))
    assert sorted(set(seen)) == [1, 2, 3, 4, 5, 6]


def test_a_torn_line_costs_one_game(run):
    interrupt(run)
    file = Path("out", JOURNAL_FILE)
    file.write_bytes(file.read_bytes()[:-20] + b"\xff")
    run()
    assert run.played == 14


@pytest.mark.parametrize(
    "name",
    ["bot.py:Bot", "bot:Bot", "cmd:python bot.py", "cmd:sh run.sh", "cmd:sh -c 'python bot.py -v'"],
)
def test_a_player_changes_with_what_it_imports_and_with_nothing_else(name):
    files = {"run.sh": "python bot.py", "bot.py": "from parts.aim import aim", "other.py": ""}
    files |= {"parts/aim.py": "import helper", "parts/__init__.py": "", "helper.py": "", "log": ""}
    Path("parts").mkdir()
    for file, text in files.items():
        Path(file).write_text(text)
    for file in list(files)[1:]:
        before = find_player(name).snapshot()
        Path(file).write_text(f"{files[file]} # edited")
        matters = file not in ("other.py", "log")
        assert (find_player(name).snapshot().fingerprint != before.fingerprint) == matters, file
        assert before.changed_file() == (Path(file).absolute() if matters else None)


def test_a_module_in_a_package_brings_only_what_it_imports():
    Path("team").mkdir()
    for name, text in {
        "__init__": "",
        "bot": "from team import aim",
        "aim": "",
        "plots": "",
    }.items():
        Path(f"team/{name}.py").write_text(text)
    sources = find_player("team.bot:Bot").snapshot().sources
    assert {file.stem for file, _ in sources} == {"__init__", "bot", "aim"}


def test_other_weights_are_another_player():
    def fingerprint(weights):
        Path("model.safetensors").write_bytes(weights)
        return find_player("model.safetensors").snapshot().fingerprint

    assert fingerprint(b"1") != fingerprint(b"22")


def test_a_file_saved_during_its_evaluation_stops_it_and_no_later_game_is_kept():
    Path("bot.sh").write_text(
        "while read word _; do [ $word = new ] && games=$((games + 1))\n"
        '[ $games = 3 ] && echo "# saved" >> bot.sh; echo 0 0; done\nexit\n'
    )
    with pytest.raises(BattleshipError, match=r"bot\.sh changed while"):
        battleship.evaluate("cmd:sh bot.sh", env=Rules(1, 1, (1,)), games=9, out="out", workers=1)
    lines = Path("out", JOURNAL_FILE).read_text().split("\n")[1:]
    assert [json.loads(line.split(" ", 2)[2])[0] for line in lines] == [0, 1]
