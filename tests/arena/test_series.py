"""Series, several placers, duels with a placer for each side, and exploiting."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import battleship
from battleship import Board, Result, Rules, Ship, generate_maps, save_maps
from battleship.arena import plots
from battleship.arena.referee import play_games
from battleship.arena.stats import Estimate
from battleship.cli import main

LINE = ["env.width=9", "env.height=1", "env.fleet=[1]", "workers=1"]
# In game n of its life, each of these wastes n shots before it starts at the left.
VETERANS = {
    "bot.py": """
class Veteran:
    games = -1
    def next_move(self, result):
        if result == 0:
            self.games += 1
            self.todo = [8] * self.games + list(range(9))
        return self.todo.pop(0), 0
""",
    "bot.js": """
exports.Veteran = class Veteran {
  static games = -1;
  nextMove(result) {
    if (result === 0) this.todo = [...Array(++Veteran.games).fill(8), 0, 1, 2, 3, 4, 5, 6, 7];
    return { x: this.todo.shift(), y: 0 };
  }
};
""",
    "bot.sh": """
games=-1
while read word rest; do
  if [ $word = new ]; then games=$((games + 1)); left=$games; fi
  if [ $left -gt 0 ]; then echo 8 0; else echo 0 0; fi
  left=$((left - 1))
done
""",
}


def left():
    return [Ship(0, 0, 1)]


def right():
    return [Ship(8, 0, 1)]


def read_turns(folder):
    with Path(folder, "games.csv").open() as file:
        return [int(row["turns"]) for row in csv.DictReader(file)]


@pytest.mark.parametrize("name", ["bot.py", "bot.js", "cmd:sh bot.sh"])
def test_a_series_has_one_instance_and_the_next_a_new_one(name):
    if name == "bot.js" and not shutil.which("node"):
        pytest.skip("needs Node.js")
    for file, text in VETERANS.items():
        Path(file).write_text(text)
    maps = [Board(left(), Rules(9, 1, (1,)))] * 7
    assert [game.turns for game in play_games(name, maps, series=3)] == [1, 2, 3, 1, 2, 3, 1]
    if name == "bot.py":
        assert [game.turns for game in play_games(name, maps)] == [1] * 7


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.parametrize(
    ("file", "export", "name"),
    [
        ("a.mjs", "export default Scan;", ":Scan"),
        ("b.js", "exports.__esModule = true; exports.default = Scan;", ""),  # as tsc writes it
        ("c.js", "module.exports = Scan;", ":default"),
    ],
)
def test_a_contest_class_is_found_and_never_has_to_reset(file, export, name):
    source = "class Scan { x = 0; nextMove() { return { x: this.x++, y: 0 }; } }"
    Path(file).write_text(f"{source}\n{export}")
    maps = [Board(right(), Rules(9, 1, (1,)))] * 3
    assert [game.turns for game in play_games(file + name, maps, series=3)] == [9, 9, 9]


@pytest.mark.parametrize("sizes", [(100, 1), (100, 100, 1), (20, 20, 20, 7)])
@pytest.mark.parametrize("shared", [0, 1])
def test_a_short_last_series_leaves_the_interval_honest(sizes, shared):
    rng, series = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    held = 0
    for _ in range(400):
        turns = rng.normal(size=len(series)) + shared * rng.normal(size=len(sizes))[series]
        held += not Estimate.of(turns, series).excludes_zero
    assert held >= 370


def test_no_series_is_split_between_chunks_or_map_sets():
    namespace = {}
    exec(VETERANS["bot.py"], namespace)
    options = {"env": Rules(9, 1, (1,)), "reference": None, "series": 7, "games": 108}
    scores = battleship.evaluate(namespace["Veteran"], placer=[left, lambda: left()], **options)
    assert scores.turns["Veteran"].tolist() == ([*range(1, 8)] * 16)[:108] * 2
    assert [game.mean for game in scores.results.players[0].by_game] == [*range(1, 8)]


def test_intervals_are_over_series_and_a_plot_is_drawn(capsys, monkeypatch):
    monkeypatch.setattr(plots, "distributions", lambda *_: None)
    options = ["env=small", "players=[parity]", "reference=null", "games=40", "workers=1"]
    assert main(["evaluate", *options, "series=5", "placer=edges", "out=out"]) == 0
    results = json.loads(Path("out/results.json").read_text())
    games = np.reshape(read_turns("out"), (8, 5))
    [player], means = results["players"], games.mean(axis=1)
    assert results["series"] == 5
    assert player["ci95"] == pytest.approx(
        stats.t.interval(0.95, 7, means.mean(), stats.sem(means))
    )
    assert [game["mean"] for game in player["by_game"]] == pytest.approx(games.mean(axis=0))
    assert Path("out/series.png").exists()
    assert "game 5" in capsys.readouterr().out


def test_several_placers_or_files_get_a_row_each_and_the_worst(capsys):
    sides = [f"{__file__}:left", f"{__file__}:right"]
    for side, file in zip(sides, ("left.json", "right.json"), strict=True):
        save_maps(file, generate_maps(3, 0, Rules(9, 1, (1,)), placer=side))
    for source in (["games=3", f"placer=[{','.join(sides)}]"], ["maps=[left.json,right.json]"]):
        assert main(["evaluate", *LINE, "players=[scan]", "reference=null", *source]) == 0
        rows = [line.split() for line in capsys.readouterr().out.splitlines()[-3:]]
        assert [row[1] for row in rows] == ["1.00", "9.00", "9.00"]
        assert rows[2][0] == "worst"


def test_luck_is_not_adjusted_under_a_placer():
    scores = battleship.evaluate("density", placer="people", games=3, adjust=True)
    assert "placer=people" in scores.results.adjustment.unavailable
    assert scores.results.players[0].adjusted is None


def test_each_side_of_a_duel_hides_its_own_fleet(capsys):
    for name, side in (("left", left), ("right", right)):
        save_maps(f"{name}.json", generate_maps(6, 0, Rules(9, 1, (1,)), placer=side))
    placers = f"placer=[{__file__}:right,{__file__}:left,{__file__}:right]"
    players = ["players=[scan,scan,scan]", "names=[a,b,c]"]
    for source in (["games=6", placers], ["maps=[right.json,left.json,right.json]"]):
        assert main(["duel", *LINE, *players, *source]) == 0
        rows = [line.split()[:4] for line in capsys.readouterr().out.splitlines()[3:6]]
        assert rows == [["a", "b", "6", "0"], ["a", "c", "3", "3"], ["b", "c", "0", "6"]]


def test_a_duel_in_series(capsys):
    save_maps("one.json", generate_maps(1, 0, "small") * 20)
    options = ["env=small", "players=[adaptive,density]", "maps=one.json", "workers=1"]
    assert main(["duel", *options, "series=10", "plot=duel.png"]) == 0
    assert int(capsys.readouterr().out.splitlines()[4].split()[2]) >= 16
    assert Path("duel.png").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("evaluate placer=edges maps=x.json", "Leave it out, or leave out maps="),
        ("evaluate series=0", "series: Input should be greater"),
        ("evaluate players=density@edges", "density takes no prior"),
        ("evaluate players=posterior@egdes", "Did you mean edges"),
        ("duel players=[scan,scan] placer=[edges,edges,edges]", "one for each player"),
        ("duel players=[scan,scan] plot=x.png", "Add series=N"),
        ("exploit out=x.json", "Say whom to exploit"),
        ("exploit player=scan", "Say where to write"),
        ("exploit player=scan out=/dev/null/x.json", "Cannot write"),
        ("exploit player=cmd:false out=x.json", "finishes too few games"),
    ],
)
def test_mistakes(words, message, capsys):
    assert main([*words.split(), "workers=1"]) == 2
    assert message in capsys.readouterr().err


def test_exploit_finds_where_a_player_looks_last(capsys):
    options = ["player=scan", "games=2000", "test_games=100", "out=far.json"]
    assert main(["exploit", *LINE, *options]) == 0
    assert float(capsys.readouterr().out.splitlines()[-1].split()[1]) > 8.8  # 5 on random maps
    maps = generate_maps(100, 0, Rules(9, 1, (1,)), placer="far.json")
    assert sum(board.fire(8, 0) == Result.SINK for board in maps) > 85
    assert Path("far.png").exists()
