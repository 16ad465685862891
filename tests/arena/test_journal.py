"""Going on after an interruption, and noticing that a player's code has changed."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import battleship
from battleship import BattleshipError, Rules, luck
from battleship.arena import folder, referee, schedule
from battleship.arena.evaluation import evaluate
from battleship.arena.journal import JOURNAL_FILE, Journal
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import Settings
from battleship.arena.results import load_results
from battleship.baselines.scan import Scan
from battleship.cli import main
from battleship.players.lineup import line_up
from battleship.players.names import find_player
from battleship.support.errors import BattleshipWarning

pytestmark = pytest.mark.filterwarnings("ignore::battleship.support.errors.BattleshipWarning")

RULES = Rules(4, 4, (3, 2))
SETTINGS = Settings(workers=1)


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

    def run(player=Slow, settings=SETTINGS, maps=0, stop=None, mode="resume", out="out"):
        def counted(*arguments):
            if run.played == stop:
                raise KeyboardInterrupt
            run.played += 1
            return play(*arguments)

        run.played = 0
        monkeypatch.setattr(referee, "_play", counted)
        players = line_up([player], RULES, names=["entrant"])
        Path(out).mkdir(exist_ok=True)
        journal = Journal(Path(out), mode)
        return evaluate(players, [MapSet.generate(30, maps, RULES)], settings, journal=journal)

    return run


def interrupt(run, *arguments, stop=17, **keys):
    with pytest.raises(KeyboardInterrupt):
        run(*arguments, stop=stop, **keys)


@pytest.mark.parametrize(("series", "kept"), [(None, 17), (5, 15)])
def test_each_finished_game_is_kept_and_the_results_are_the_same(run, series, kept, monkeypatch):
    monkeypatch.setattr(luck, "value_for", Mock(side_effect=luck.Unavailable("None is learned.")))
    settings = replace(SETTINGS, explain=True, series=series)
    interrupt(run, Slow, settings)
    with pytest.warns(BattleshipWarning, match=f"{kept} of 30 games are kept"):
        resumed = run(Slow, settings)
    assert run.played == 30 - kept
    (one,), (other,) = resumed.records, run(Slow, settings, out="other").records
    assert one.games == other.games
    assert np.concatenate(one.shots).tobytes() == np.concatenate(other.shots).tobytes()


@pytest.mark.parametrize(
    ("change", "played"),
    [
        ({}, 13),
        ({"settings": replace(SETTINGS, seed=1)}, 30),
        ({"settings": replace(SETTINGS, max_turns=9)}, 30),
        ({"player": Scan}, 30),
        ({"maps": 1}, 30),
    ],
)
def test_games_of_another_evaluation_are_not_reused(run, change, played):
    interrupt(run, Slow(1))
    run(**{"player": Slow(1)} | change)
    assert run.played == played


def test_a_users_games_are_reused_only_if_the_user_says_so(run):
    interrupt(run, Slow(1))
    with pytest.raises(BattleshipError, match=r"entrant.*resume=true.*overwrite=true"):
        run(Slow(-1), mode="refuse")
    interrupt(run, Slow(-1), stop=5, mode="restart")
    resumed = run(Slow(-1))
    assert run.played == 25  # none of the first 17 has come back
    assert resumed.records[0].games == run(Slow(-1), out="other").records[0].games


def test_a_built_in_player_goes_on_unasked(run):
    interrupt(run, "scan")
    kept = len(Path("out", JOURNAL_FILE).read_text().split("\n")) - 1
    run("scan", mode="refuse")
    assert run.played == 30 - kept < 15


@pytest.mark.filterwarnings("error")
def test_a_cache_holds_built_in_players_with_their_luck_and_no_users(run, monkeypatch):
    settings = replace(SETTINGS, adjust=True)
    monkeypatch.setattr(luck, "value_for", lambda *_: "a value")
    monkeypatch.setattr(luck, "adjusted_turns", lambda _, maps, *__: np.arange(len(maps)))
    run("scan", settings, mode="cache")
    monkeypatch.setattr(luck, "adjusted_turns", None)
    assert run("scan", settings, mode="cache").records[0].adjusted == list(range(30))
    assert run.played == 0
    for _ in range(2):
        run(Slow, mode="cache")
        assert run.played == 30


@pytest.mark.usefixtures("no_plots")
@pytest.mark.parametrize("way_out", ["resume=true", "overwrite=true"])
def test_the_command_names_both_ways_out(way_out, monkeypatch, capsys):
    Path("bot.sh").write_text("while read line; do echo >> asked; echo 0 0; done")
    words = ["evaluate", "players=cmd:sh bot.sh", "games=4", "reference=null", "out=out"]
    words += Rules(1, 1, (1,)).overrides(Rules())
    with monkeypatch.context() as patch:
        patch.setattr(folder, "_draw", Mock(side_effect=KeyboardInterrupt))
        assert main(words) == 130
    assert main(words) == 2
    assert way_out in capsys.readouterr().err
    assert main([*words, way_out]) == 0
    assert len(Path("asked").read_text()) == (4 if way_out == "resume=true" else 8)
    assert not Path("out", JOURNAL_FILE).exists()


def test_several_rules_go_on_after_the_first_was_saved(monkeypatch):
    words = ["evaluate", "players=scan", "env=[small,natural]", "reference=null", "out=two"]
    monkeypatch.setattr(folder, "_draw", Mock(side_effect=[None, KeyboardInterrupt, None, None]))
    assert main([*words, "games=3"]) == 130
    assert load_results("two/small").players[0].games == 3
    assert main([*words, "games=4"]) == 2  # another evaluation may not replace it
    assert main([*words, "games=3"]) == 0
    assert load_results("two/natural").players[0].games == 3
    assert main([*words, "games=3"]) == 2


def test_games_from_other_machines_are_kept_as_they_return(run, monkeypatch):
    def on_a_node(function, chunks):
        for chunk in chunks:
            assert chunk.games.file is None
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


@pytest.mark.parametrize("name", ["team/bot.py:Bot", "team.bot:Bot", "team/bot.js"])
def test_a_class_changes_with_what_it_imports_and_with_nothing_else(name):
    if name.endswith("js") and not shutil.which("node"):
        pytest.skip("needs Node.js")
    Path("team").mkdir()
    Path("team/bot.py").write_text("import team.aim\nclass Bot:\n def next_move(self): ...")
    Path("team/bot.js").write_text("require('./aim'); exports.Bot = class { nextMove() {} };")
    suffix = ".js" if name.endswith("js") else ".py"
    helper, other = Path(f"team/aim{suffix}"), Path(f"team/plots{suffix}")
    helper.touch()
    if name.startswith("team/bot.py"):
        Path("team/bot.py").write_text(Path("team/bot.py").read_text().replace("team.", ""))
    (spec,) = line_up([name], RULES).values()
    other.write_text("1")
    spec.refuse_edits("Bot")
    assert spec.snapshot().fingerprint == spec.fingerprint
    helper.write_text("1")
    assert spec.snapshot().fingerprint != spec.fingerprint
    with pytest.raises(BattleshipError, match=f"aim{suffix} changed while Bot"):
        spec.refuse_edits("Bot")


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
