"""Users' strategies, in real processes."""

import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest

import battleship
from battleship import BattleshipError, Result, Rules, generate_maps, luck, make_player
from battleship.arena.evaluation import evaluate
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import Settings, play_games
from battleship.baselines.scan import Scan
from battleship.cli import main
from battleship.players.names import find_player

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
RULES = Rules(4, 4, (3, 2))
MAPS = generate_maps(3, 0, RULES)

# Scans a 4x4 board, but runs ACTION before its third shot.
PROGRAM = """
import os, subprocess, sys, time
for line in sys.stdin:
    turn = 0 if line.startswith("new") else turn + 1
    if turn == 2:
        ACTION
    print(turn % 4, turn // 4, flush=True)
"""
SPAWN_AND_HANG = (
    "child = subprocess.Popen(['sleep', '60'], start_new_session={escape}); "
    "open('pids.tmp', 'w').write(f'{{os.getpid()}} {{child.pid}}'); "
    "os.rename('pids.tmp', 'pids'); time.sleep(60)"
)


def program(action):
    Path("bot").write_text(PROGRAM.replace("ACTION", action))
    return f"cmd:{shlex.quote(sys.executable)} -IS bot"


def python_class(source):
    Path("my bot.py").write_text(textwrap.dedent(source))
    return "my bot.py:Bot"


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def all_ended():
    def ended(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(ended(int(pid)) for pid in Path("pids").read_text().split())


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_two_examples_play_the_same_games():
    maps = generate_maps(10)
    python = play_games(find_player(f"{EXAMPLES}/my_bot.py:MyBot", timeout=60), maps)
    command = f"cmd:node {shlex.quote(str(EXAMPLES / 'bot.js'))}"
    assert play_games(find_player(command, timeout=60), maps) == python
    assert all(game.finished for game in python)
    assert sum(game.turns for game in python) < 700


def test_the_protocol_is_as_documented():
    Path("bot").write_text(
        "import sys\nwith open('log', 'w', 1) as log:\n"
        "    for line in sys.stdin: log.write(line); print('1, 2\\r', flush=True)"
    )
    rules = Rules(5, 4, (3, 2), touching=False, sinks="named")
    with make_player(f"cmd:{shlex.quote(sys.executable)} -IS bot '$HOME;' >x", 7, rules) as player:
        assert player.next_move(Result.NONE) == (1, 2)
        player.next_move(Result.MISS)
        player.next_move(Result.HIT)
        player.next_move(Result.SINK, sunk=1)
    assert Path("log").read_text() == "new 5 4 3,2 apart named 7\nmiss\nhit\nsink 1\n"
    assert not Path("x").exists()  # no shell read the command


@pytest.mark.parametrize(
    ("action", "fault"),
    [
        ("1 / 0", "turn 3: exited with status 1: ZeroDivisionError"),
        ("os.kill(os.getpid(), 9)", "turn 3: was killed by signal 9"),
        ("print('thinking', flush=True)", "turn 3: printed 'thinking"),
        ("os.write(1, b'\\xff' * 99999)", "a line with no end"),
        ("os.write(1, b'0 0\\n1 1\\n')", "where one line was expected"),
        ("print('error gave up', flush=True); continue", "turn 3: gave up"),
        ("turn = 99", "turn 3: fired an illegal shot: (3, 24) is off the 4x4 board"),
        ("turn = 0", "turn 160: reached the turn cap with 158 repeats"),
    ],
)
def test_a_faulty_program_is_reported_in_every_game(action, fault):
    for game in play_games(find_player(program(action), timeout=60), MAPS[:2]):
        assert (game.turns, game.finished) == (RULES.turn_cap, False)
        assert fault in game.fault


def test_a_flood_on_stderr_does_no_harm():
    recipe = find_player(program("sys.stderr.write('debug\\n' * 50000)"), timeout=60)
    assert play_games(recipe, MAPS) == play_games(Scan, MAPS)


def test_start_up_has_an_allowance_of_its_own():
    Path("bot.sh").write_text("sleep 1; while read line; do echo 0 0; done")
    maps = generate_maps(2, 0, Rules(1, 1, (1,)))
    games = play_games(find_player("cmd:sh bot.sh", timeout=0.7), maps, game_timeout=0.7)
    assert [game.finished for game in games] == [True, True]


def test_a_hang_is_reported_and_the_others_stand_and_nothing_is_left(capsys):
    name = program(SPAWN_AND_HANG.format(escape=True))
    options = ["games=150", "env=small", "timeout=1", "workers=1", "reference=null"]
    assert main(["evaluate", f"players=[{name},parity]", *options]) == 0
    output = capsys.readouterr().out
    assert "built-in, map 3, turn 3: gave no answer within 1 s" in output
    assert "150 of 150 games unfinished" in output
    assert "147 games not played: it hung 3 times" in output
    assert next(line for line in output.splitlines() if line.startswith("parity")).endswith(" 0")
    assert eventually(all_ended)


def test_giving_up_does_not_depend_on_the_workers(monkeypatch):
    monkeypatch.setattr(luck, "value_for", Mock(side_effect=luck.Unavailable("None is learned.")))
    players = {"bot": find_player(program("sys.exit()"), timeout=60)}
    maps = [MapSet.generate(120, 0, RULES)]
    one, two = (evaluate(players, maps, Settings(workers=n, explain=n == 1)) for n in (1, 2))
    assert one.records[0].games == two.records[0].games
    assert two.results.players[0].not_played == 110


@pytest.mark.slow
def test_nothing_outlives_a_killed_referee():
    name = program(SPAWN_AND_HANG.format(escape=False))
    options = [f"players={name}", "games=1", "timeout=60", "reference=null"]
    with subprocess.Popen([sys.executable, "-m", "battleship", "evaluate", *options]) as referee:
        started = eventually(Path("pids").exists)
        referee.kill()
    assert started
    assert eventually(all_ended)


def test_the_manuals_bubblewrap_recipe_keeps_a_bot_from_the_maps():
    probe = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if not shutil.which("bwrap") or subprocess.run(probe).returncode:
        pytest.skip("needs bubblewrap, and the right to make namespaces")
    page = (EXAMPLES.parent / "docs/contests.md").read_text()
    Path("sandbox.sh").write_text(re.search(r"```text\n(#!/bin/sh\n.*?)```", page, re.S)[1])
    maps = Path("maps.json").absolute()
    maps.write_text("secret")
    Path("ann").mkdir()
    Path("ann/bot.sh").write_text(f"""
        for file in '{maps}' ../maps.json; do grep -qs secret "$file" && did="$did read"; done
        touch note 2>/dev/null && did="$did wrote"
        [ "$(readlink /proc/self/ns/net)" = '{Path("/proc/self/ns/net").readlink()}' ] &&
          did="$did networked"
        while read line; do echo "error played$did"; done
    """)
    free, confined = "cmd:sh -c 'cd ann; sh bot.sh'", "cmd:sh sandbox.sh ann sh bot.sh"
    faults = [play_games(find_player(n, timeout=60), MAPS[:1])[0].fault for n in (free, confined)]
    assert faults == ["turn 1: played read read wrote networked", "turn 1: played"]
    duel = battleship.duel([confined, "scan"], env=RULES, games=1, out="cup")  # in the kit's own
    assert duel.games["fault"][0].endswith("turn 1: played")
    for command in (["awk", "BEGIN {}"], ["java", "-version"]):
        if shutil.which(command[0], path="/usr/bin"):
            subprocess.run(["sh", "sandbox.sh", "ann", *command], check=True)


def test_a_class_is_made_afresh_and_loses_only_the_games_that_it_breaks():
    Path("neighbour.py").write_text("WIDTH = 4")
    name = python_class("""
        import itertools, sys
        from neighbour import WIDTH
        games = itertools.count(1)

        class Bot:
            def __init__(self):
                self.game, self.turn = next(games), -1

            def next_move(self, result):
                self.turn += 1
                if self.turn == 1:
                    print("0 0 is what I tried")
                    if self.game == 2: raise KeyError("oops")
                    if self.game == 3: sys.exit(3)
                    if self.game == 4: return "a1"
                    if self.game == 5: input()
                return self.turn % WIDTH, self.turn // WIDTH
    """)
    maps = generate_maps(6, 0, Rules(4, 4, (3, 2), sinks="named"))
    games, scans = play_games(find_player(name, timeout=60), maps), play_games(Scan, maps)
    assert (games[0], games[5]) == (scans[0], scans[5])
    assert games[0].output == "turn 2: 0 0 is what I tried"
    assert games[1].fault == "turn 2: crashed with KeyError: 'oops' (my bot.py, line 14)"
    for game, fault in zip(games[2:5], ["SystemExit", "returned 'a1'", "EOFError"], strict=True):
        assert fault in game.fault


def test_a_class_may_ask_for_the_rules_and_its_random_numbers_repeat():
    name = python_class("""
        import random

        class Bot:
            def __init__(self, rules):
                self.cells = [(x, y) for x in range(rules.width) for y in range(rules.height)]
                random.shuffle(self.cells)

            def next_move(self, result, sunk=None):
                return self.cells.pop()
    """)
    with make_player(name.removesuffix(":Bot"), rules=RULES) as player:
        games = play_games(player, MAPS)
        assert play_games(player, MAPS) == games != play_games(player, MAPS, seed=1)
    assert all(game.finished for game in games)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("class Other:\n  def next_move(self, result): ...", "no class Bot.*Other"),
        ("class Bot(", r"SyntaxError.*my bot.py, line 1"),
    ],
)
def test_a_file_that_cannot_load_is_refused_before_any_game(source, message):
    with pytest.raises(BattleshipError, match=message):
        make_player(python_class(source))
