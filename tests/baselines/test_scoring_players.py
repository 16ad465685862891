"""density, posterior and champion: the players that score every cell."""

import numpy as np
import pytest

from battleship import BattleshipError, Result, Rules, make_player
from battleship.arena.referee import play_games
from battleship.baselines.champion import Champion
from battleship.belief import posterior
from battleship.game.placers import generate_maps
from battleship.game.rules import Shot
from battleship.game.strategy import ask

MISS, HIT, SINK = Result.MISS, Result.HIT, Result.SINK
each_player = pytest.mark.parametrize("name", ["density", "posterior", "champion-fast", "champion"])


def mean_turns(name, maps):
    games = play_games(lambda rules, seed: make_player(name, seed, rules), maps)
    return np.mean([game.turns for game in games])


@each_player
@pytest.mark.parametrize(
    "rules",
    [
        Rules(),
        Rules(7, 4, (3, 3, 1), sinks="named"),
        Rules(5, 6, (4, 2, 2), sinks="silent"),
        Rules(6, 6, (3, 2, 1), touching=False),
        Rules(5, 5, (3, 2, 2), sinks="hits"),
        Rules(1, 1, (1,)),
        Rules(4, 4, (4, 3, 3, 2, 2, 1, 1)),
        Rules(14, 13, (6, 2)),
    ],
)
def test_it_wins_without_repeats_by_following_its_heatmap(name, rules):
    player = make_player(name, 1, rules)
    for board in generate_maps(2, 0, rules):
        while not board.won:
            heat = player.heatmap(board.history)
            x, y = ask(player, board.history[-1] if board.history else None)
            assert heat.shape == (rules.width, rules.height)
            assert heat.min() >= 0
            assert heat[x, y] == pytest.approx(heat.max())
            assert all(heat[shot[:2]] == 0 and shot[:2] != (x, y) for shot in board.history)
            board.fire(x, y)


@each_player
def test_two_aligned_hits_are_extended_first(name):
    heat = make_player(name).heatmap([Shot(4, 6, HIT), Shot(5, 6, HIT)])
    assert np.unravel_index(heat.argmax(), heat.shape) in [(3, 6), (6, 6)]


@each_player
def test_an_open_hit_raises_its_neighbours(name):
    heat = make_player(name).heatmap([Shot(2, 7, HIT)])
    neighbours = [1, 3, 2, 2], [7, 7, 6, 8]
    # The champion's network may prefer a cell further along the ship's line.
    assert heat[neighbours].max() == heat.max() or name == "champion"
    assert max(heat[2].max(), heat[:, 7].max()) == heat.max()
    assert heat[neighbours].min() > heat[7, 2]


@each_player
def test_it_deduces_what_sank(name):
    # Only the 2-ship fits the sink, so nothing is left that fits the gap in the corner.
    gap = [Shot(0, 1, MISS), Shot(1, 1, MISS), Shot(2, 0, MISS)]
    player = make_player(name)
    assert player.heatmap(gap)[0, 0] > 0
    assert player.heatmap([*gap, Shot(5, 5, HIT), Shot(5, 6, SINK)])[0, 0] < 1e-9


@each_player
def test_a_seed_repeats_and_impossible_answers_do_not_stop_it(name):
    def shots(player):
        return [player.next_move(result) for result in [Result.NONE, *[SINK, HIT, MISS] * 33]]

    first = shots(make_player(name, 3))
    assert first == shots(make_player(name, 3))
    assert len(set(first)) == 100


@each_player
def test_a_ship_outside_the_fleet_is_refused(name):
    with pytest.raises(BattleshipError, match="numbered 0 to 4"):
        make_player(name, rules=Rules(sinks="named")).heatmap([Shot(0, 0, SINK, 5)])


def test_the_posterior_players_heatmap_is_the_chance_of_a_hit():
    history = [Shot(1, 2, MISS), Shot(7, 3, HIT)]
    expected = posterior(history, placer="uniform").probability
    expected[7, 3] = 0
    np.testing.assert_allclose(make_player("posterior").heatmap(history), expected, atol=0.03)


@pytest.mark.parametrize("name", ["density", "posterior"])
@pytest.mark.parametrize(("width", "height"), [(7, 1), (1, 7)])
def test_a_tie_goes_to_the_cell_that_leaves_no_gap(name, width, height):
    # Cells 1 to 5 are equally likely. Only 1, 3 and 5 find the ship in three shots at most.
    rules = Rules(width, height, (2,))
    openings = {sum(make_player(name, seed, rules).next_move(Result.NONE)) for seed in range(20)}
    assert openings == {1, 5}


@pytest.mark.parametrize("name", ["density", "posterior", "champion-fast"])
def test_it_is_strong(name):
    assert mean_turns(name, generate_maps(200, 0)) < 46.5


def test_search_beats_greedy_play_over_all_maps_of_a_small_board():
    maps = list({repr(m): m for m in generate_maps(2000, 0, Rules(6, 6, (2,)))}.values())
    assert len(maps) == 60
    assert mean_turns("champion", maps) < mean_turns("champion-fast", maps)
    assert mean_turns("champion", maps) < mean_turns("posterior", maps)


def test_a_bad_effort_is_refused():
    with pytest.raises(BattleshipError, match="effort"):
        Champion(effort=-1)
