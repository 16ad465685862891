import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize

import battleship
from battleship import BattleshipError, Result, Rules, Ship, generate_maps
from battleship.arena.duel import race, rounds_to_win
from battleship.arena.referee import Game, play_games
from battleship.arena.results import load_replays, load_results
from battleship.arena.stats import ratings
from battleship.cli import main
from battleship.players import program
from battleship.players.names import find_player
from battleship.support.errors import BattleshipWarning

LINE = {"env": Rules(4, 1, (1,)), "workers": 1}  # `scan` needs x + 1 turns for a ship at x
RULES = Rules(4, 4, (2, 1))


def winner_shot_by_shot(boards, games, mover, extra_shot):
    boards = [board.fresh() for board in boards]
    while True:
        board = boards[mover]
        y, x = divmod(games[mover].cells[board.turns], RULES.width)
        repeat = any(shot[:2] == (x, y) for shot in board.history)
        hit = board.fire(x, y) != Result.MISS and not repeat
        if board.won:
            return mover
        if not (extra_shot and hit):
            mover = 1 - mover


class Stutter:
    """Scans, and fires at every cell twice."""

    def __init__(self, rules, seed):
        self.turn = -1

    def next_move(self, result):
        self.turn += 1
        return self.turn // 2 % 4, self.turn // 8


@pytest.mark.parametrize("extra_shot", [False, True])
@pytest.mark.parametrize("opponent", [find_player("scan"), Stutter])
def test_the_race_agrees_with_taking_turns(extra_shot, opponent):
    maps = [generate_maps(200, seed, RULES) for seed in (0, 1)]
    games = [play_games(find_player("random"), maps[0]), play_games(opponent, maps[1])]
    rounds = [np.array([rounds_to_win(game, RULES, extra_shot) for game in g]) for g in games]
    winners = [
        winner_shot_by_shot([m[n] for m in maps], [g[n] for g in games], n % 2, extra_shot)
        for n in range(200)
    ]
    assert race(*rounds).tolist() == [1 - 2 * winner for winner in winners]


def test_an_unfinished_game_loses_and_two_are_a_draw():
    never = rounds_to_win(Game(5, False), RULES, False)
    assert race(np.array([never, never, 9]), np.array([9, never, never])).tolist() == [-1, 0, 1]


def test_equal_players_split_the_games_and_the_first_mover_wins_ties():
    result = battleship.duel(["scan", "scan"], env=Rules(2, 1, (2,)), games=10)
    (pairing,) = result.results.pairings
    assert (pairing.outcomes, pairing.first_mover_wins) == ("WL" * 5, 10)
    assert result.table[["win_rate", "rating"]].to_numpy().tolist() == [[0.5, 1500]] * 2


def test_a_round_robin_has_every_pair_and_ranks_the_players(capsys):
    options = ["games=60", "env=natural", "extra_shot=true", "workers=1"]
    assert main(["duel", "players=[random,natural,scan]", *options]) == 0
    pairs, standings = capsys.readouterr().out.split("\n\n")
    assert [line.split()[:2] for line in pairs.splitlines()[3:]] == [
        ["random", "natural"],
        ["random", "scan"],
        ["natural", "scan"],
    ]
    assert standings.splitlines()[-1].startswith("random")


def test_one_player_cannot_duel(capsys):
    assert main(["duel", "players=scan"]) == 2
    assert "two players" in capsys.readouterr().err


def test_two_ratings_differ_by_the_odds_and_a_sweep_stays_finite():
    for wins in (75, 100):
        one, other = ratings([(0, 1)], (np.arange(100) < wins)[None] * 1.0, np.arange(100))
        assert one.mean - other.mean == pytest.approx(400 * np.log10((wins + 0.5) / (100.5 - wins)))
        assert one.margin > 30


def test_ratings_maximise_the_likelihood_and_their_intervals_allow_for_shared_games():
    # Gumbel scores follow Bradley and Terry's model exactly, and each is used in every pairing.
    strengths, rng = np.array([0.8, 0.3, 0, 0, -0.4, -0.7]), np.random.default_rng(0)
    pairs = [(a, b) for b in range(6) for a in range(b)]
    first, second = np.transpose(pairs)
    held = []
    for _ in range(150):
        scores = strengths[:, None] + rng.gumbel(size=(6, 80))
        points = (scores[first] > scores[second]) * 1.0
        found = ratings(pairs, points, np.arange(80))
        truth = 1500 + strengths * 400 / np.log(10)
        held += [abs(r.mean - true) < r.margin for r, true in zip(found, truth, strict=True)]
    assert 0.92 < np.mean(held) < 0.98  # intervals for independent games would hold about 0.8

    def surprise(elo):
        chance, won = 1 / (1 + 10 ** (elo[second] - elo[first])), points.sum(axis=1) + 0.5
        return -(won * np.log(chance) + (81 - won) * np.log(1 - chance)).sum()

    best = 400 * optimize.minimize(surprise, np.zeros(6)).x
    assert [r.mean for r in found] == pytest.approx(best - best.mean() + 1500, abs=0.1)


class Hider:
    """Scans, and hides at the far end. Its second and third fleets of a series go wrong."""

    fleets, interrupt = 0, False

    def __init__(self):
        self.placed = 0

    def place(self, rules):
        self.placed += 1
        Hider.fleets += 1
        if self.placed == 2:
            raise KeyError("oops")
        return [Ship(np.int64(9 if self.placed == 3 else rules.width - 1), 0, 1)]

    def next_move(self, result):
        if Hider.interrupt:
            raise KeyboardInterrupt
        self.x = self.x + 1 if result else 0
        return self.x, 0


def near():
    return [Ship(0, 0, 1)]


@pytest.mark.usefixtures("no_plots")
def test_a_bad_fleet_loses_that_game_alone_and_everything_is_saved():
    players = {"=Ann": Hider, "Bo": "scan", "Cy": "scan"}
    with pytest.warns(BattleshipWarning, match="Ann hides its own fleet"):
        result = battleship.duel(players, games=4, series=4, placer=near, out="cup", **LINE)
    assert [p.outcomes for p in result.results.pairings] == ["WLLW", "WLLW", "WLWL"]
    assert result.table.loc["=Ann", "fleet_faults"].keys() == {2, 3}
    assert "game 2: crashed with KeyError: 'oops' (test_duel.py" in repr(result)
    assert "game 3: dealt an illegal fleet. (9, 0) is off" in repr(result)
    assert load_results("cup") == result.results
    assert json.loads(Path("cup/duel.json").read_text())["format_version"] == 1
    rows = list(csv.reader(Path("cup/games.csv").read_text().splitlines()))
    assert len(rows) == 1 + len(result.games) == 13
    assert rows[1] == ["'=Ann", "Bo", "1", "'=Ann", "'=Ann", "1", "4", ""]
    assert rows[2][3:7] == ["Bo", "Bo", "", ""]
    replays = {(r.player, r.maps, r.game): r for r in load_replays("cup")}
    assert replays["Bo", "against =Ann", 4].board().turns == 4
    assert replays["Cy", "against Bo", 4].board().turns == 1
    assert replays["=Ann", "against Bo, Cy", 1].note == "Won against Bo. Won against Cy."
    assert "Ann placed no fleet: crashed" in replays["Bo", "against =Ann", 2].note
    with pytest.raises(BattleshipError, match="overwrite=true"):
        battleship.evaluate("scan", out="cup")


def test_two_bad_fleets_are_a_draw():
    result = battleship.duel([Hider, Hider], games=2, series=2, **LINE)
    assert result.results.pairings[0].outcomes == "WD"


def test_an_interrupted_duel_goes_on_with_the_same_fleets_and_games(monkeypatch):
    keys = {"players": ["random", Hider], "games": 6, "seed": 3, **LINE}
    whole = battleship.duel(**keys)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Hider, "interrupt", True)
        battleship.duel(**keys, out="cup")
    placed = Hider.fleets
    with pytest.warns(BattleshipWarning, match="are kept") as said:
        resumed = battleship.duel(**keys, out="cup", resume=True)
    assert Hider.fleets == placed
    assert "6 fleets of Hider" in str(said[0].message)
    assert resumed.games.equals(whole.games)


HIDERS = {
    "bot.py": """
class Bot:
    def place(self, seed): return [(3, 0, 1)]
    def next_move(self, result): return 0, 0
""",
    "bot.mjs": """
export default class {
  place(rules = {}) { return [{ x: rules.width - 1, y: 0, length: 1 }]; }
  nextMove() { return { x: 0, y: 0 }; }
}
""",
}


@pytest.mark.parametrize("file", HIDERS)
def test_a_class_in_a_file_hides_its_own_fleet(file):
    if file.endswith("js") and not shutil.which("node"):
        pytest.skip("needs Node.js")
    Path(file).write_text(HIDERS[file])
    result = battleship.duel([file, "scan"], games=8, timeout=60, **LINE)
    assert result.table.loc["scan", "turns"] == 4
    assert result.table.loc[file, "fleets"] == "place()"


def test_a_helper_that_is_called_place_is_left_alone():
    class Bot(Hider):
        def place(self, ship):
            raise AssertionError

    assert set(battleship.duel([Bot, "scan"], games=2, **LINE).table["fleets"]) == {"sequential"}


def test_a_program_places_fleets_and_one_that_fires_is_never_asked_to():
    Path("hide.sh").write_text("""
        while read line; do
          echo "$line" >> asked
          case $(wc -l < asked | tr -d ' ') in
            2) exit 3 ;;
            3) echo '[".", "A", "A", "."]' ;;
            4) echo 'error no idea' ;;
            *) echo '[".", ".", ".", "A"]' ;;
          esac
        done
    """)
    Path("fire.sh").write_text("while read word _; do echo $word >> told; echo 0 0; done")
    keys = {"placer": ["cmd:sh hide.sh", near], "games": 5, "timeout": 60, **LINE}
    result = battleship.duel({"Ann": "cmd:sh fire.sh", "Bo": "scan"}, **keys)
    assert result.results.pairings[0].outcomes == "WLLLW"
    faults = result.table.loc["Ann", "fleet_faults"]
    assert (faults[2], faults[4]) == ("exited with status 3", "no idea")
    assert "no legal map" in faults[3]
    assert Path("asked").read_text().startswith("place 4 1 1 touching anonymous ")
    assert set(Path("told").read_text().split()) == {"new"}

    keys = {"placer": "cmd:sh hide.sh", "games": 3, "reference": None, "timeout": 60, **LINE}
    assert battleship.evaluate("scan", **keys).turns["scan"].tolist() == [4, 4, 4]
    Path("asked").unlink()
    with pytest.raises(BattleshipError, match="map 2: exited with status 3"):
        battleship.evaluate("scan", **keys)


def test_a_placer_that_hangs_loses_and_is_given_up_on(monkeypatch):
    monkeypatch.setattr(program, "START_UP", 0)
    keys = {"placer": ["cmd:sleep 60", near], "games": 5, "timeout": 0.05, **LINE}
    result = battleship.duel({"Ann": "scan", "Bo": "scan"}, **keys)
    faults = result.table.loc["Ann", "fleet_faults"]
    assert (faults[3], faults[4]) == ("gave no answer within 0.05 s", "not played: it hung 3 times")
    assert result.table["win_rate"].to_dict() == {"Bo": 1, "Ann": 0}
