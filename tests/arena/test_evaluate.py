import csv
import hashlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

import battleship
from battleship import BattleshipError, Board, Rules, generate_maps, load_maps, luck, save_maps
from battleship.arena import folder, plots
from battleship.arena.explain import explain_game
from battleship.arena.mapsets import find_map_files, roll_die
from battleship.arena.referee import Game, play_games
from battleship.arena.results import load_replays, load_results
from battleship.belief import posterior
from battleship.cli import main
from battleship.game.histories import Histories

ROOT = Path(__file__).resolve().parents[2]
QUICK = ROOT / "testRuns/quickRun.json"
FIXTURE = ROOT / "tests/fixtures/results-format-1"
CONTEST_MAPS = ROOT.parent / "shared/contest-maps"


def evaluate(*overrides):
    return main(["evaluate", "workers=1", "reference=null", *overrides])


def rows(file):
    return list(csv.DictReader(Path(file).read_text(encoding="utf-8").splitlines()))


@pytest.mark.skipif(not CONTEST_MAPS.exists(), reason="the contest's files are not distributed")
@pytest.mark.usefixtures("no_plots")
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("quickRun", (10, 91.1, 84, 100, 6.118279, 0.546950)),
        ("run1", (1000, 88.472, 37, 100, 10.748989, -1.177757)),
        ("run2", (1000, 88.854, 45, 100, 10.252893, -1.308352)),
        ("run3", (1000, 88.678, 49, 100, 10.293215, -1.140531)),
    ],
)
def test_scan_gives_the_contests_figures(name, expected):
    assert evaluate("players=scan", f"maps={CONTEST_MAPS / name}.json", "out=out") == 0
    (p,) = load_results("out").players
    assert (p.games, p.mean, p.min, p.max, p.std, p.skewness) == pytest.approx(expected, abs=1e-6)


def test_the_default_table_and_its_files_agree(capsys):
    assert main(["evaluate", f"maps={QUICK}", "out=out"]) == 0
    table = capsys.readouterr().out
    results = json.loads(Path("out/results.json").read_text())
    digest = hashlib.sha256(QUICK.read_bytes()).hexdigest()
    assert results["maps"] == [{"path": QUICK.as_posix(), "sha256": digest, "games": 10}]
    assert [player["name"] for player in results["players"]] == ["random", "hunt_target", "density"]
    games = rows("out/games.csv")
    assert list(games[0]) == ["player", "maps", "game", "turns", "finished"]
    turns = np.array([int(game["turns"]) for game in games]).reshape(3, 10)
    for player, own in zip(results["players"], turns, strict=True):
        assert (player["mean"], player["median"]) == (own.mean(), np.median(own))
        assert f"{own.mean():.2f} ±" in table
    paired = stats.ttest_rel(turns[0], turns[2]).confidence_interval()
    assert results["players"][0]["difference"]["ci95"] == pytest.approx(list(paired))
    for picture in ("histogram.png", "win_curve.png"):
        with Image.open(f"out/{picture}") as image:
            assert (0, 0x72, 0xB2, 255) in {colour for _, colour in image.getcolors(10**6)}
    for replay, game, hidden in zip(load_replays("out"), games, load_maps(QUICK) * 3, strict=True):
        board = replay.board()
        assert (replay.player, str(replay.game)) == (game["player"], game["game"])
        assert (board.won, board.turns, board.ships) == (True, int(game["turns"]), hidden.ships)


def test_nothing_is_written_without_out_and_torch_stays_unloaded():
    code = (
        "import sys; from battleship.cli import main; "
        "main(['evaluate', 'games=3', 'players=scan', 'reference=parity']); "
        "sys.exit('torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "vs parity" in done.stdout
    assert "\nparity" not in done.stdout
    assert list(Path().iterdir()) == []


@pytest.mark.usefixtures("no_plots")
def test_results_do_not_depend_on_the_workers():
    for workers in (1, 2):
        common = ["players=[random,natural]", "games=130", "env=small"]
        assert evaluate(*common, f"workers={workers}", f"out={workers}") == 0
    assert [r.board() for r in load_replays("1")] == [r.board() for r in load_replays("2")]


@pytest.mark.usefixtures("no_plots")
def test_capped_games_are_counted_and_reported(capsys):
    assert evaluate("players=scan", f"maps={QUICK}", "max_turns=90", "out=out") == 0
    needed = [max(x + 10 * y for s in b.ships for x, y in s.cells) + 1 for b in load_maps(QUICK)]
    (scan,) = load_results("out").players
    assert scan.mean == np.minimum(needed, 90).mean()
    assert scan.unfinished == sum(turns > 90 for turns in needed) > 0
    assert "unfinished, counted at 90 turns" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["José 地图, (1).json", "=a[bold]$^$.json", "_x\x1b[2J.json"])
@pytest.mark.usefixtures("no_plots")
def test_odd_paths_stay_text(name, capsys):
    shutil.copy(QUICK, name)
    assert evaluate("players=scan", f"maps={name}", f"out={name} results") == 0
    assert name.replace("\x1b", "\\x1b") in capsys.readouterr().out
    assert rows(f"{name} results/games.csv")[0]["maps"] == "'" * name.startswith("=") + name


def test_plots_take_odd_names_and_players_that_never_win():
    won = {"_a $\\nope$ 地图": np.array([], dtype=int)}
    plots.distributions(won, 5, Path())
    for file in ("histogram.png", "win_curve.png"):
        assert Path(file).read_bytes().startswith(b"\x89PNG")


def test_map_files_come_from_folders_patterns_and_lists(monkeypatch):
    monkeypatch.chdir(ROOT)
    runs = [Path(f"testRuns/run{number}.json") for number in range(1, 11)]
    quick = Path("testRuns/quickRun.json")
    assert find_map_files(["testRuns"]) == [quick, *runs]
    assert find_map_files(["testRuns/run*.json", "testRuns/run1.json"]) == runs
    assert find_map_files(["testRuns\\quickRun.json"]) == [quick]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["players=[densty]"], "Did you mean density?"),
        (["ckpt="], "ckpt= is empty"),
        (["players=[]"], "nobody to score"),
        (["players=nowhere.py:Bot"], "no strategy file nowhere.py"),
        (["players=bot.js"], "cmd:node"),
        (["players=cmd:no-such-program"], "not on the PATH"),
        (["players=cmd:"], "Put a command"),
        (["players=cmd:node 'bot"], "No closing quotation"),
        (["maps=nowhere.json"], "nowhere.json"),
        (["maps=*.json"], "No map file matches"),
        (["maps=."], "no .json or .jsonl map files"),
        (["maps="], "maps= is empty"),
        ([f"maps={QUICK}", "games=5"], "games="),
        ([f"maps={QUICK}", "env=small"], "map 1"),
        (["draw=true"], "needs files"),
        (["games=0"], "games"),
        (["workers=0"], "workers"),
        (["timeout=0"], "timeout"),
        (["backend=spark"], "backend"),
        (["players=scan", f"out={QUICK}"], "as a folder"),
    ],
)
def test_mistakes_get_a_message(overrides, message, capsys):
    assert evaluate(*overrides) == 2
    assert message in capsys.readouterr().err


def test_ray_without_the_extra_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert evaluate("players=scan", "games=1", "backend=ray") == 2
    assert "pip install -e '.[ray]'" in capsys.readouterr().err


@pytest.mark.usefixtures("no_plots")
def test_earlier_results_survive_a_rerun_and_a_full_disk(monkeypatch, capsys):
    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    def contents():
        return {file.name: file.read_bytes() for file in Path("out").glob("[!.]*")}

    assert evaluate("players=scan", "games=2", "out=out") == 0
    before = contents()
    assert evaluate("players=random", "games=2", "out=out") == 2
    assert "overwrite=true" in capsys.readouterr().err
    with monkeypatch.context() as patch:
        patch.setattr(np, "savez_compressed", full_disk)
        assert evaluate("players=random", "games=2", "out=out", "overwrite=true") == 2
    assert contents() == before
    assert evaluate("players=random", "games=2", "out=out", "overwrite=true") == 0
    assert load_results("out").players[0].name == "random"


def test_two_evaluations_cannot_share_a_folder(capsys):
    with folder.reserve(Path("out")):
        assert evaluate("players=scan", "games=1", "out=out") == 2
    assert "Another evaluation" in capsys.readouterr().err


def test_format_1_still_opens():
    results, replays = load_results(FIXTURE / "results.json"), load_replays(FIXTURE)
    assert [player.name for player in results.players] == ["scan", "parity"]
    assert [r.board().turns for r in replays] == [
        int(game["turns"]) for game in rows(FIXTURE / "games.csv")
    ]
    assert results.players[0].mean == np.mean([replay.turns for replay in replays[:5]])


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("results.json", b'{"format_version": 2}', "format 2, newer.*Upgrade"),
        ("results.json", b'{"format_version": 1}', "damaged at maps"),
        ("results.json", b"[]", "not a results file"),
        ("results.json", b"{", "not JSON"),
        ("replays.npz", b"PK\x03\x04", "damaged"),
    ],
)
def test_unreadable_results_get_a_message(file, content, message):
    shutil.copytree(FIXTURE, "out")
    Path("out", file).write_bytes(content)
    with pytest.raises(BattleshipError, match=message):
        load_replays("out")


def test_python_takes_typed_words_and_no_entrant_vanishes():
    words = ["games=4", "env=small", "env.sinks=named", "reference=null"]
    scores = battleship.evaluate(["random", "scan", "scan"], names=["scan #2"], overrides=words)
    assert scores.table["games"].to_dict() == {"scan #2": 4, "scan": 4, "scan #3": 4}
    assert "env=small env.sinks=named," in repr(scores)


@pytest.mark.usefixtures("no_plots")
def test_a_list_of_rules_gives_each_player_a_result_under_each(capsys):
    assert evaluate("players=[scan,random]", "env=[small,contest]", "games=5", "out=out") == 0
    header, _, scan = capsys.readouterr().out.splitlines()[-5:-2]
    assert header.split() == ["player", "small", "contest"]
    both = battleship.evaluate("scan", env=["small", Rules()], games=5, reference=None)
    for name, shown in zip(("small", "contest"), scan.split()[1::3], strict=True):
        alone = battleship.evaluate("scan", env=name, games=5, reference=None).results.players[0]
        assert load_results(f"out/{name}").players[0].mean == float(shown) == alone.mean
        assert both.table.loc[(name, "scan"), "mean"] == alone.mean


def test_a_benchmarks_rules_add_its_return():
    for name in ("popgym-easy", "pobax", "small"):
        scores = battleship.evaluate("scan", env=name, games=5, reference=None)
        (scan,) = scores.results.players
        expected = {"popgym-easy": 1 - (scan.mean - 12) / 52, "pobax": 101 - scan.mean}.get(name)
        assert (scan.benchmark_return and scan.benchmark_return.mean) == pytest.approx(expected)
        assert ("return" in repr(scores)) == (name != "small")


def test_the_die_is_fair():
    counts = np.bincount([roll_die(6, seed) for seed in range(3000)])
    assert counts[0] == 0
    assert stats.chisquare(counts[1:]).pvalue > 0.001


@pytest.mark.usefixtures("no_plots")
@pytest.mark.parametrize(
    ("players", "verdict"),
    [
        ("[scan,parity]", "ahead of scan.\nThe lead is more than noise"),
        ("[scan,scan]", "A tie between scan and scan #2"),
        ("[scan]", "the only player"),
    ],
)
def test_the_draw_picks_one_file_and_names_the_winner(players, verdict, capsys):
    for number in (1, 2, 3):
        save_maps(f"maps/run{number}.json", generate_maps(10, number))
    assert evaluate(f"players={players}", "maps=maps", "draw=true", "seed=5", "out=out") == 0
    assert [maps.path for maps in load_results("out").maps] == [f"maps/run{roll_die(3, 5)}.json"]
    assert verdict in capsys.readouterr().out


def test_a_lead_on_one_map_is_noise(capsys):
    save_maps("one.json", generate_maps(1))
    assert evaluate("players=[random,parity]", "maps=one.json", "draw=true") == 0
    assert "within noise" in capsys.readouterr().out


def test_explain_on_a_board_small_enough_to_work_out():
    # A ship of 2 has three places on a strip of 4: the ends are hit with 1/3, the others with 2/3.
    board = Board.from_text(".AA.", Rules(4, 1, (2,)))
    shots = explain_game(board, Game(4, True, [0, 1, 1, 2]))
    assert shots["finishing"].tolist() == [False, False, True, True]
    assert shots["chance"] == pytest.approx([1 / 3, 1 / 2, 0, 1])
    assert shots["best"] == pytest.approx([2 / 3, 1, 1, 1])


@pytest.mark.parametrize(
    ("rules", "first_turn", "mean", "worst"),
    [("contest", 25, 0.005, 0.04), ("small", 0, 0.015, 0.3)],
)
def test_a_shots_chance_is_as_near_the_exact_one_as_the_manual_says(rules, first_turn, mean, worst):
    maps, errors = generate_maps(6, 0, rules), []
    for board, game in zip(maps, play_games("density", maps), strict=True):
        chances, history = explain_game(board, game)["chance"], board.replay(game.cells).history
        for turn in range(first_turn, game.turns, 2):
            if (belief := posterior(history[:turn], rules)).exact:
                errors.append(abs(chances[turn] - belief.probability[history[turn][:2]]))
    assert len(errors) > 30
    assert np.mean(errors) < mean
    assert max(errors) < worst


@pytest.mark.usefixtures("no_plots")
def test_explain_ranks_the_players_and_accounts_for_every_turn(capsys):
    assert evaluate("players=[random,parity,posterior]", "games=8", "explain=true", "out=out") == 0
    assert "estimate" in capsys.readouterr().out
    players = load_results("out").players
    random, parity, greedy = (player.explanation.chance_given_up for player in players)
    assert random > parity > greedy == pytest.approx(0, abs=1e-3)
    for player in players:
        assert player.explanation.hunting_turns + player.explanation.finishing_turns == player.mean
    assert len(rows("out/shots.csv")) == sum(8 * player.mean for player in players)
    random, parity, greedy = (player.explanation for player in players)
    assert random.lost_finishing > parity.lost_finishing + 10
    assert parity.lost_hunting > greedy.lost_hunting


class Clumsy:
    """Scans, after a move that is no cell, and crashes after 90 shots."""

    def next_move(self, result):
        if result == 0:
            self.todo = [(x, y) for y in range(9) for x in range(10)] + [None]
        return self.todo.pop()


@pytest.mark.usefixtures("no_plots")
def test_every_games_turns_are_par_and_its_shots_grades():
    keys = {"games": 4, "illegal": "waste", "explain": True, "adjust": True, "out": "out"}
    scores = battleship.evaluate(["density", Clumsy], **keys)
    shots, games = pd.read_csv("out/shots.csv"), pd.read_csv("out/games.csv")
    sums = shots.groupby(["player", "game"], sort=False)[["lost", "luck"]].sum()
    value = luck.value_for("contest")
    par = 17 + value(value.features(Histories(Rules(), 1), [0]))[0]
    assert [p.explanation.par for p in scores.results.players] == pytest.approx([par] * 2)
    assert (par + sums.sum(axis=1)).tolist() == pytest.approx(games.turns.tolist(), abs=1e-3)
    assert sums.luck.tolist() == pytest.approx((games.turns - games.adjusted).tolist(), abs=1e-3)
    assert shots[shots.x.isna()].player.tolist() == ["Clumsy"] * 4
    results = [s.result.name.lower() for r in load_replays("out") for s in r.board().history]
    assert shots.dropna(subset="x").result.tolist() == results


@pytest.mark.usefixtures("no_plots")
def test_rules_with_no_value_leave_the_grades_empty_and_say_why():
    keys = {"env": "sea-battle", "games": 1, "max_turns": 5, "reference": None, "out": "out"}
    scores = battleship.evaluate("scan", explain=True, **keys)
    assert re.search("not graded in turns.*too crowded", repr(scores))
    assert [(row["lost"], row["luck"]) for row in rows("out/shots.csv")] == [("", "")] * 5
    assert scores.results.adjustment is None
