"""A seeded slice of benchmarks/rule_grid.py, and what every baseline must do under any rules."""

import copy
import pickle

import numpy as np
import pytest
from scipy.stats import sem

from battleship import BattleshipError, Result, Rules, generate_maps, make_player
from battleship.arena.referee import play_games
from battleship.baselines import BUILT_IN
from battleship.baselines.champion import Champion
from battleship.baselines.parity import Parity
from battleship.baselines.scan import Scan
from battleship.game.rules import PRESETS, Shot
from battleship.game.strategy import ask


def turns(name, maps):
    return np.array([game.turns for game in play_games(name, maps)])


def play(player, board, shots=1000):
    while not board.won and board.turns < shots:
        board.fire(*ask(player, board.history[-1] if board.history else None))
    return board.history


@pytest.mark.parametrize(
    ("rules", "games"),
    [
        (PRESETS["sea-battle"], 40),
        (Rules(touching=False), 60),
        (Rules(8, 8, sinks="silent"), 60),
        (Rules(8, 8, sinks="hits"), 60),
        (Rules(6, 6, (4, 3, 2), touching=False), 200),
        (Rules(4, 4, (2, 2)), 400),
        (Rules(20, 20, (2,) * 52), 6),
    ],
    ids=str,
)
def test_no_player_falls_behind(rules, games):
    maps = generate_maps(games, 0, rules, "benchmark")
    density, greedy, champion = (turns(n, maps) for n in ("density", "posterior", "champion-fast"))
    assert (density - greedy).mean() < 3 + sem(density - greedy)
    for rival in (density, greedy):
        assert (champion - rival).mean() <= 2.5 * sem(champion - rival)


@pytest.mark.parametrize("name", ["parity", "density", "posterior", "champion-fast"])
def test_it_never_fires_where_a_ship_would_touch_another(name):
    for board in generate_maps(5, 0, "sea-battle"):
        water = set()
        for x, y, result, _ in play(make_player(name, 0, board.rules), board):
            assert (x, y) not in water
            if result != Result.MISS:
                water |= {(x + u, y + v) for u in (-1, 1) for v in (-1, 1)}
            if result == Result.SINK:
                for a, b in board.ships[board.ship_at(x, y)].cells:
                    water |= {(a + u, b + v) for u in (-1, 0, 1) for v in (-1, 0, 1)}


@pytest.mark.parametrize("name", ["density", "posterior", "champion-fast"])
def test_two_hits_on_different_ships_are_no_line(name):
    player = make_player(name, 0, PRESETS["hasbro"])
    same, different = (
        player.heatmap([Shot(4, 5, Result.HIT, 2), Shot(5, 5, Result.HIT, ship)]) for ship in (2, 3)
    )
    assert same[3, 5] > 2 * same[4, 6]
    assert different[3, 5] < different[4, 6]


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_copy_plays_on_as_the_original_does(name):
    hidden = generate_maps(1, 0, Rules(6, 6, (3, 2, 2), sinks="hits"))[0]
    player, board = make_player(name, 0, hidden.rules), hidden.fresh()
    play(player, board, 4)
    copies = [copy.deepcopy((player, board)), pickle.loads(pickle.dumps((player, board)))]
    assert [play(*pair) for pair in copies] == [play(player, board)] * 2


@pytest.mark.parametrize("player", [Scan, Parity, Champion])
def test_rules_may_be_named(player):
    board = generate_maps(1, 0, "small")[0]
    assert play(player("small"), board.fresh()) == play(player(board.rules), board.fresh())


@pytest.mark.parametrize("name", ["parity", "density", "champion"])
@pytest.mark.parametrize("names", [{"sunk": 100}, {"ship": 5}, {"ship": -1}, {"ship": 1.5}])
def test_a_ship_outside_the_fleet_is_refused(name, names):
    player = make_player(name, 0, PRESETS["hasbro"])
    player.next_move(Result.NONE)
    with pytest.raises(BattleshipError, match="numbered 0 to 4"):
        player.next_move(Result.SINK, **names)


@pytest.mark.parametrize("result", [0, 4, 200, "hit", None])
def test_a_heatmap_refuses_an_unknown_result(result):
    with pytest.raises(BattleshipError, match="A shot answers"):
        make_player("posterior").heatmap([(0, 0, result)])
