import random
import runpy
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import battleship
from battleship import Board, Result, Rules, generate_maps
from battleship.arena import referee
from battleship.arena.referee import play_games
from battleship.arena.stats import Estimate, rate_interval, spread
from battleship.baselines.random_fire import RandomFire
from battleship.baselines.scan import Scan
from battleship.players.names import find_player

RULES = Rules(4, 4, (3, 2), sinks="named")
MAPS = generate_maps(130, 0, RULES)


class Fixed:
    def __init__(self, move):
        self.move = move

    def next_move(self, result):
        return self.move


class BatchedScan:
    """Scans, and notes what it is told. In game `astray` it fires off the board."""

    def __init__(self, astray=None):
        self.told, self.astray = {}, astray

    def next_move(self, result):
        raise AssertionError("A batched player is asked in batches.")

    def start_games(self, seeds):
        self.logs = [self.told.setdefault(seed, []) for seed in seeds]

    def next_moves(self, games, results, sunk):
        for game, result, ship in zip(games, results, sunk, strict=True):
            self.logs[game].append((result, ship))
        cells = np.array([-1 if g == self.astray else len(self.logs[g]) - 1 for g in games])
        return np.stack([cells % 4, cells // 4], axis=1)


def test_scan_needs_as_many_turns_as_the_last_ship_cell():
    expected = [max(x + 4 * y for s in board.ships for x, y in s.cells) + 1 for board in MAPS]
    assert [game.turns for game in play_games(Scan, MAPS)] == expected
    assert all(board.turns == 0 for board in MAPS)


def test_batched_play_gives_the_same_games_and_tells_the_same_results():
    player = BatchedScan()
    games = play_games(player, MAPS)
    assert games == play_games(Scan, MAPS)
    for hidden, game, told in zip(MAPS, games, player.told.values(), strict=True):
        board = hidden.fresh()
        for cell in game.cells[:-1]:
            board.fire(cell % 4, cell // 4)
        answers = [(shot.result, -1 if shot.sunk is None else shot.sunk) for shot in board.history]
        assert told == [(Result.NONE, -1), *answers]


def test_one_bad_shot_in_a_batch_costs_one_game():
    games = play_games(BatchedScan(astray=1), MAPS[:3])
    assert [game.finished for game in games] == [True, False, True]


def test_a_game_depends_on_its_number_and_the_seed_alone():
    games = play_games(RandomFire, MAPS, seed=3)
    assert play_games(RandomFire, MAPS[50:], seed=3, first=50) == games[50:]
    assert play_games(RandomFire, MAPS, seed=4) != games
    assert len({game.cells[0] for game in games}) == RULES.cells


class Shuffler:
    """Draws on its seed and on the global generator."""

    def __init__(self, seed, rules=RULES):
        self.cells = np.random.default_rng(seed).permutation(rules.cells).tolist()

    def next_move(self, result):
        return divmod(self.cells.pop(random.randrange(len(self.cells))), 4)


@pytest.mark.parametrize("player", [Shuffler, RandomFire, lambda r, s: RandomFire(r, s), "random"])
def test_play_games_and_evaluate_play_the_same_games(player):
    state = random.getstate()
    games = play_games(player, MAPS[:8], seed=3)
    assert random.getstate() == state
    scores = battleship.evaluate(player, env=RULES, maps=MAPS[:8], seed=3, reference=None)
    assert scores.evaluation.records[0].games == games


def test_an_object_that_makes_batch_players_needs_no_pickling():
    class Maker:
        def __init__(self):
            self.lock = threading.Lock()

        def __call__(self, rules):
            assert rules == RULES
            return BatchedScan()

    scores = battleship.evaluate(Maker(), env=RULES, maps=MAPS, reference=None, workers=2)
    assert scores.evaluation.records[0].games == play_games(Scan, MAPS)
    duel = battleship.duel([Maker(), "scan"], env=RULES, games=4)
    assert set(duel.table.index) == {"Maker", "scan"}


def test_a_player_stuck_on_one_cell_is_counted_at_the_cap():
    (game,) = play_games(Fixed((0, 0)), MAPS[:1])
    assert (game.turns, game.finished) == (RULES.turn_cap, False)
    assert "159 repeats" in game.fault


def test_a_win_on_the_last_allowed_turn_counts():
    board = Board.from_text("..\nAA")
    assert [play_games(Scan, [board], max_turns=cap)[0].finished for cap in (1, 2)] == [False, True]


@pytest.mark.parametrize("move", [(4, 0), (-1, 0), (0.5, 0), (True, 0), None, (1, 2, 3), "a1"])
def test_an_illegal_move_ends_the_game(move):
    (game,) = play_games(Fixed(move), generate_maps(1, 0, replace(RULES, sinks="anonymous")))
    assert (game.turns, game.finished, len(game.cells)) == (RULES.turn_cap, False, 0)
    assert game.fault.startswith("turn 1: ")


class Sloppy(Scan):
    """Scans, but every second move is junk, which must be answered with a miss."""

    def next_move(self, result):
        self.moves = getattr(self, "moves", 0) + 1
        if self.moves % 2:
            assert result == (Result.MISS if self.moves > 1 else Result.NONE)
            return super().next_move(result)
        return (None, "e5", (4, 0), (0.5, 1))[self.moves // 2 % 4]


SLOPPY = {
    "bot.py": """
class Bot:
    moves = -1
    def next_move(self, result):
        self.moves += 1
        return "e5" if self.moves % 2 else (self.moves // 2 % 4, self.moves // 8)
""",
    "bot.sh": """
while read word _; do
  if [ $word = new ]; then n=0; else n=$((n + 1)); fi
  if [ $((n % 2)) = 1 ]; then echo "Let me see."; else echo $((n / 2 % 4)) $((n / 8)); fi
done
""",
}


@pytest.mark.parametrize("player", [Sloppy, "bot.py", "cmd:sh bot.sh"])
def test_a_wasted_move_costs_one_turn(player):
    for file, text in SLOPPY.items():
        Path(file).write_text(text)
    # It takes one whole timeout to learn that the program's stray line has no move after it.
    spec = find_player(player, timeout=1 if player == "cmd:sh bot.sh" else 60)
    games = play_games(spec, MAPS[:2], illegal="waste")
    for game, clean in zip(games, play_games(Scan, MAPS[:2]), strict=True):
        assert (game.finished, game.cells, game.turns) == (True, clean.cells, 2 * clean.turns - 1)
        assert game.wasted == tuple(range(1, game.turns, 2))


@pytest.mark.parametrize(
    "third_answer",
    [
        r"printf 'thinking\n%s\n' " + '"$move"',
        'echo thinking; sleep 0.2; echo "$move"',
        r"printf '%s\nfired\n' " + '"$move"',
        'echo "$move"; sleep 0.1; echo fired',
    ],
)
def test_a_stray_line_beside_a_move_costs_one_turn_and_no_result(third_answer):
    Path("bot.sh").write_text(f"""
        while read word _; do
          echo $word >> told
          if [ $word = new ]; then n=0; else n=$((n + 1)); fi
          move="$((n % 4)) $((n / 4))"
          if [ $n = 2 ]; then {third_answer}; else echo "$move"; fi
        done
    """)
    games, told = play_games("cmd:sh bot.sh", MAPS[:2], illegal="waste"), []
    for board, game, clean in zip(MAPS, games, play_games(Scan, MAPS[:2]), strict=False):
        assert (game.cells, game.turns) == (clean.cells, clean.turns + 1)
        board = board.fresh()
        told += ["new", *(board.fire(c % 4, c // 4).name.lower() for c in clean.cells[:-1])]
    assert Path("told").read_text().split() == told


def test_nothing_but_wasted_moves_ends_at_the_cap_in_a_batch_too():
    for player in (Fixed(None), BatchedScan(astray=0)):
        game = play_games(player, MAPS[:2], max_turns=20, illegal="waste")[0]
        assert (game.turns, len(game.wasted)) == (20, 20)
        assert game.fault == "turn 20: reached the turn cap"


@pytest.mark.parametrize("player", [Scan, BatchedScan()])
def test_a_game_has_a_budget_of_seconds(player, monkeypatch):
    monkeypatch.setattr(referee, "perf_counter", iter(range(1000)).__next__)  # a second a move
    (game,) = play_games(player, MAPS[:1], game_timeout=3.5)
    assert (game.fault, len(game.cells)) == ("turn 4: used up the 3.5 s that it has for a game", 3)


def test_the_text_player_shows_the_board_and_reads_the_last_cell_of_a_reply():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/text_player.py"))
    replies, prompts = ["a1", "I give up", "Not a1 again: B2!", "z9", "b2", "(c2)"], []
    board = Board.from_text(".AA\n...")
    player = example["TextPlayer"](lambda text: prompts.append(text) or replies.pop(0))
    keys = {"env": board.rules, "maps": [board], "reference": None}
    scores = battleship.evaluate(player, illegal="waste", **keys)
    assert scores.table[["mean", "illegal_moves"]].to_numpy().tolist() == [[6, 2]]
    assert "hidden on the board: [2]." in prompts[0]
    assert " 2 . x .\n 1 o . .\n   a b c" in prompts[-1]
    assert repr(scores).split()[-1] == "2"


def test_statistics_agree_with_scipy():
    turns = np.random.default_rng(0).poisson(40, 25)
    expected = stats.ttest_1samp(turns, 0).confidence_interval()
    assert Estimate.of(turns).interval == pytest.approx(tuple(expected))
    assert spread(turns) == pytest.approx((stats.tstd(turns), stats.skew(turns, bias=False)))


def test_statistics_that_are_not_defined_are_none():
    assert Estimate.of([5]).interval is None
    assert [spread([5]), spread([5, 5, 5])] == [(None, None), (0, None)]


def test_a_clean_sweep_still_has_an_interval():
    assert rate_interval(10, 10) == pytest.approx((10 / (10 + 1.96**2), 1), abs=1e-4)
