import csv
import io
import signal
import subprocess
import sys

import httpx
import numpy as np
import pytest
from PIL import Image

from battleship import BattleshipError, Rules, generate_maps
from battleship.cli import main
from battleship.web.notation import cell_name, parse_cell
from battleship.web.server import listen


@pytest.mark.parametrize("text", ["3,4", "3 4", " 3 , 4 ", "(3, 4)", "d5", "D5", "d 5"])
def test_every_spelling_is_the_same_cell(text):
    assert parse_cell(text, Rules()) == (3, 4)


@pytest.mark.parametrize("text", ["", "34", "d0", "d11", "k1", "10,0", "-1 0", "1,2,3", "é5", "d²"])
def test_other_text_is_no_cell(text):
    with pytest.raises(BattleshipError, match=r"not a cell|off the board"):
        parse_cell(text, Rules())


def terminal(monkeypatch, capsys, lines, *options):
    monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
    assert main(["play", "terminal=true", "seed=4", *options]) == 0
    return capsys.readouterr().out


def test_perfect_play_wins_in_the_terminal_and_slips_cost_nothing(monkeypatch, capsys):
    [hidden] = generate_maps(1, 4, stream="hidden")
    cells = [cell for ship in hidden.ships for cell in ship.cells]
    spellings = ["{0},{1}", "{0} {1}", "{2}"]
    lines = [spellings[i % 3].format(*c, cell_name(*c).lower()) for i, c in enumerate(cells)]
    slips = ["[/bold]", "z99", lines[0]]
    out = terminal(monkeypatch, capsys, [lines[0], *slips, *lines[1:]], "players=[scan]")
    for expected in ("'[/bold]' is not a cell", "off the board", "already fired"):
        assert expected in out
    assert out.count("sank a ship") >= 5
    assert out.endswith("You win on turn 17.\n")


def test_the_terminal_shows_the_hidden_fleet_only_after_giving_up(monkeypatch, capsys):
    before, after = terminal(monkeypatch, capsys, [], "players=[scan]").split("your shot:")
    assert [text.split().count("R") for text in (before, after)] == [3, 6]  # the cruisers' cells
    assert after.endswith("You gave up.\n")


def test_the_terminal_names_hits_and_gives_another_shot(monkeypatch, capsys):
    [hidden] = generate_maps(1, 4, "hasbro", stream="hidden")
    lines = [cell_name(*cell) for ship in hidden.ships for cell in ship.cells]
    out = terminal(monkeypatch, capsys, lines, "players=[scan]", "env=hasbro", "extra_shot=true")
    afloat = [line for line in out.splitlines() if line.startswith("Afloat")]
    assert "the carrier" in afloat[4]
    assert afloat[5].startswith("Afloat in enemy waters: the battleship,")
    assert afloat[-1] == "Afloat in enemy waters: the destroyer."
    assert f"You: {lines[0]}, hit the carrier.\nA hit earns another shot." in out
    assert "\nscan: " not in out
    assert out.endswith("You win on turn 1.\n")


def test_a_gif_shows_the_names_that_hits_give(tmp_path):
    boards = []
    for sinks in ("anonymous", "hits"):
        rules = ["env.width=3", "env.height=1", "env.fleet=[3]", f"env.sinks={sinks}"]
        assert main(["play", f"gif={tmp_path / sinks}", "players=[scan]", *rules]) == 0
        with Image.open(tmp_path / sinks) as gif:
            gif.seek(2)
            boards.append(np.array(gif.convert("L"), dtype=int)[56:88])
    assert abs(boards[0] - boards[1]).max() > 100


def test_a_gif_has_a_frame_for_each_turn_of_the_worst_game(scores, tmp_path, capsys):
    path = tmp_path / "my game (1).gif"
    command = ["play", f"gif={path}", f"replay={scores}", "players=[density]"]
    assert main(command) == 0
    with (scores / "games.csv").open(newline="") as file:
        turns = [int(row["turns"]) for row in csv.DictReader(file) if row["player"] == "density"]
    with Image.open(path) as gif:
        assert gif.n_frames == max(turns) + 1
    written = path.read_bytes()
    assert main([*command, "game=1"]) == 2
    assert "overwrite=true" in capsys.readouterr().err
    assert path.read_bytes() == written


def test_a_player_without_a_heatmap_makes_a_gif_too(tmp_path):
    rules = ["env.width=3", "env.height=1", "env.fleet=[3]"]
    assert main(["play", f"gif={tmp_path / 'a.gif'}", "players=[scan]", *rules]) == 0
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 4


def test_a_gif_gives_a_player_its_repeats_and_draws_only_the_early_ones(tmp_path):
    (tmp_path / "bot.py").write_text(
        "class Bot:\n    moves = [(0, 0)] * 6 + [(1, 0), (2, 0)]\n"
        "    def next_move(self, result): return self.moves.pop(0)\n"
        "    def heatmap(self, history):\n"
        f"        with open({str(tmp_path / 'log')!r}, 'a') as log: print(len(history), file=log)\n"
        "        return [[1], [1], [1]]\n"
    )
    rules = ["env.width=3", "env.height=1", "env.fleet=[3]"]
    assert (
        main(["play", f"gif={tmp_path / 'a.gif'}", f"players=[{tmp_path}/bot.py:Bot]", *rules]) == 0
    )
    assert {*(tmp_path / "log").read_text().split()} == {"0", "1", "2", "6", "7"}
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 6


def test_a_busy_port_is_named(capsys):
    with listen(0) as taken:
        port = taken.getsockname()[1]
        assert main(["play", f"port={port}"]) == 2
    assert f"Port {port} is in use" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["port=70000"], "port"),
        (["players=[champoin]"], "Did you mean champion"),
        (["replay=no-such-folder"], "no-such-folder"),
        (["replay={scores}", "env=contest"], "other rules"),
        (["code=[nowhere.py]"], "no such Python file"),
        (["extra_shot=true", "gif=a.gif"], "extra_shot"),
        (["game=3"], "gif=FILE"),
        (["terminal=true", "gif=a.gif"], "terminal=true"),
    ],
)
def test_mistakes_are_refused_before_serving(options, cause, scores, capsys):
    assert main(["play", *(option.format(scores=scores) for option in options)]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_the_command_serves_the_page_until_interrupted():
    command = [sys.executable, "-m", "battleship", "play", "port=0", "env=small"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as server:
        try:
            url = next(line for line in server.stdout if line.startswith("Open")).split()[1]
            assert url.startswith("http://127.0.0.1:")
            assert "<title>Battleship" in httpx.get(url, timeout=60, trust_env=False).text
            server.send_signal(signal.SIGINT)
            assert server.communicate(timeout=600)[1] == ""
            assert server.returncode == 0
        finally:
            server.kill()
