"""scan, random, hunt_target, parity and natural."""

import numpy as np
import pytest

from battleship import Board, Result, Rules, generate_maps, make_player
from battleship.arena.referee import play_games
from battleship.players.names import find_player

NAMES = ["scan", "random", "hunt_target", "parity", "natural"]
RULES = [
    Rules(),
    Rules(sinks="named", placement="uniform"),
    Rules(sinks="silent"),
    Rules(fleet=(3, 2, 1), touching=False),
    Rules(7, 3, (3, 3, 1, 1)),
    Rules(1, 6, (2, 2)),
    Rules(3, 3, (3, 3, 3)),
    Rules(1, 1, (1,)),
    Rules(20, 20, (9, 2)),
]


def opening_at(name, rules, cell):
    """The player, with a seed that makes `cell` its first shot."""
    players = (make_player(name, seed, rules) for seed in range(10_000))
    return next(player for player in players if player.next_move(Result.NONE) == cell)


def follow_up(name, drawing, start, count):
    """The shots after a first hit at `start`."""
    board = Board.from_text(drawing)
    player, shots = opening_at(name, board.rules, start), [start]
    for _ in range(count):
        shots.append(player.next_move(board.fire(*shots[-1])))
    return shots[1:]


@pytest.mark.parametrize("rules", RULES, ids=str)
@pytest.mark.parametrize("name", NAMES)
def test_every_game_is_won_without_a_repeat(name, rules):
    for game in play_games(find_player(name), generate_maps(15, 1, rules)):
        assert game.finished, game.fault
        assert len(set(game.cells)) == game.turns


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("random", 94.7, 96.1), ("hunt_target", 64, 68), ("parity", 47, 54), ("natural", 58, 67)],
)
def test_mean_turns(name, low, high):
    games = play_games(find_player(name), generate_maps(500, 2))
    assert low < np.mean([game.turns for game in games]) < high


@pytest.mark.parametrize("name", NAMES)
def test_none_starts_a_new_game_and_false_results_never_crash(name):
    rules = Rules(4, 4, (3, 2))
    player = make_player(name, 0, rules)
    random = np.random.default_rng(0)
    for _ in range(30):
        shots = [player.next_move(Result.NONE)]
        shots += [player.next_move(Result(result)) for result in random.integers(1, 4, 20)]
        assert sorted(rules.cell(*shot) for shot in shots[:16]) == list(range(16))


def test_scan_raises_x_first():
    player = make_player("scan", rules=Rules(3, 2, (2,)))
    shots = [player.next_move(Result.NONE)] + [player.next_move(Result.MISS) for _ in range(3)]
    assert shots == [(0, 0), (1, 0), (2, 0), (0, 1)]


UPRIGHT = """
    . . .
    . A .
    . A .
    . A .
    . . .
"""
LYING = """
    . . . . .
    . A A A .
    . . . . .
"""
SIDE_BY_SIDE = """
    . . . .
    . A A .
    . B B .
    . . . .
"""


def test_natural_from_the_top_sinks_the_ship_before_its_first_miss():
    assert follow_up("natural", UPRIGHT, (1, 3), 4) == [(1, 2), (1, 1), (1, 0), (1, 4)]


def test_natural_from_the_middle_returns_to_the_anchor_and_goes_up():
    assert follow_up("natural", UPRIGHT, (1, 2), 4) == [(1, 1), (1, 0), (1, 3), (1, 4)]


def test_natural_leaves_the_sides_alone_once_both_ends_are_closed():
    board = Board.from_text(UPRIGHT)
    player, shot = opening_at("natural", board.rules, (1, 2)), (1, 2)
    hunter = opening_at("random", board.rules, (1, 2))  # the same seed, so the same hunting order
    for _ in range(5):
        shot = player.next_move(board.fire(*shot))
    order = [hunter.next_move(Result.MISS) for _ in range(14)]
    assert shot == next(cell for cell in order if cell[0] != 1)


def test_natural_tries_down_up_left_right():
    expected = [(2, 0), (2, 2), (1, 1), (0, 1), (3, 1), (4, 1)]
    assert follow_up("natural", LYING, (2, 1), 6) == expected


def test_natural_turns_when_a_line_crossed_two_ships():
    across = [(1, 1), (1, 0), (1, 3)]
    each_ship = [(0, 2), (2, 2), (3, 2), (0, 1), (2, 1)]
    assert follow_up("natural", SIDE_BY_SIDE, (1, 2), 8) == across + each_ship


def test_hunt_target_fires_around_a_hit():
    drawing = "...\n.A.\n..."
    assert set(follow_up("hunt_target", drawing, (1, 1), 4)) == {(0, 1), (2, 1), (1, 0), (1, 2)}


def test_parity_hunts_on_one_colour():
    player = make_player("parity")
    shots = [player.next_move(Result.NONE)] + [player.next_move(Result.MISS) for _ in range(49)]
    assert {(x + y) % 2 for x, y in shots} == {0}


def test_parity_extends_two_aligned_hits_and_stops_at_the_sink():
    player = opening_at("parity", Rules(), (4, 4))
    second = player.next_move(Result.HIT)
    third = player.next_move(Result.HIT)
    line = sorted([(4, 4), second, third])
    assert np.diff(line, axis=0).tolist() in ([[0, 1], [0, 1]], [[1, 0], [1, 0]])
    later = [player.next_move(Result.SINK)] + [player.next_move(Result.MISS) for _ in range(20)]
    assert {(x + y) % 2 for x, y in later} == {0}
