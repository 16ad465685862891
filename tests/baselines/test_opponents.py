from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from battleship import Result, Rules, generate_maps, make_player
from battleship.arena.referee import play_games
from battleship.baselines.adaptive import Adaptive
from battleship.belief.placements import placements
from battleship.belief.priors import shelter
from battleship.game.rules import PRESETS


def turns(player, maps, **options):
    return np.array([game.turns for game in play_games(player, maps, **options)])


@pytest.mark.parametrize("rules", [*PRESETS.values(), Rules(7, 3, (6, 1), sinks="silent")], ids=str)
@pytest.mark.parametrize("name", ["robust", "adaptive", "champion@edges"])
def test_they_win_without_a_repeat_under_any_rules(name, rules):
    for game in play_games(name, generate_maps(2, 0, rules) * 2, series=4):
        assert game.finished
        assert len(set(game.cells)) == game.turns


def test_robust_opens_all_over_the_board_and_remembers_nothing():
    player = make_player("robust")
    openings = Counter(player.next_move(Result.NONE) for _ in range(200))
    assert len(openings) > 25
    assert turns("robust", generate_maps(1) * 12, series=12)[4:].mean() > 30


def test_robust_and_a_known_prior_gain_on_the_edges():
    maps = generate_maps(150, 0, placer="edges")
    plain = turns("champion-fast", maps).mean()
    assert turns("robust", maps).mean() < plain - 1.5
    assert turns("champion-fast@edges", maps).mean() < plain - 5
    assert turns("adaptive", maps, series=150)[10:].mean() < plain - 4


def test_a_new_adaptive_is_the_fast_champion():
    maps = generate_maps(5)
    assert play_games("adaptive", maps) == play_games("champion-fast", maps)


@pytest.mark.parametrize("sinks", ["anonymous", "named", "silent", "hits"])
def test_a_fleet_that_comes_again_is_sunk_without_a_miss(sinks):
    """Its last cell too, although the winning shot gets no result."""
    one, other, new = generate_maps(3, 0, Rules(sinks=sinks))
    played = turns("adaptive", [one] * 4 + [other, one, other, new], series=8)
    assert played[2:4].tolist() == [17, 17]
    assert played[5:7].max() <= 20
    assert played[7] < 70


def test_it_learns_that_ships_keep_apart_and_recovers_when_they_touch():
    rules = Rules()
    player, apart = Adaptive(rules), generate_maps(14, 0, replace(rules, touching=False))
    play_games(player, [type(board)(board.ships, rules) for board in apart])
    assert player.memory.care > 0.8
    beside = player.heatmap([(4, 4, Result.HIT), (5, 4, Result.SINK)])[4:6, 5]
    assert beside.max() < 0.1 * Adaptive(rules).heatmap([]).max()
    assert turns(player, generate_maps(25)).max() < 85
    assert player.memory.care < 0.2


def test_random_fleets_teach_it_no_habit():
    player = Adaptive()
    play_games(player, generate_maps(40, 1))
    memory = player.memory
    assert (memory.games, memory.placer().contact) == (39, 1)
    assert memory.again < 1 / 39
    assert memory.placer().weights.std() < 0.15


def test_it_learns_from_games_that_were_cut_short():
    [board] = generate_maps(1, 4)
    [game], player = play_games("champion-fast", [board]), Adaptive()
    seen = board.fresh()
    for cell in game.cells[:-3]:
        seen.fire(cell % 10, cell // 10)
    player.remember(seen.history, seen.history)
    [again] = play_games(player, [board])
    misses = {shot.x + 10 * shot.y for shot in seen.history if shot.result == Result.MISS}
    assert again.finished
    assert not misses & set(again.cells)


def test_shelter_raises_pockets_and_wounded_ships_that_touch():
    table, hits = placements(Rules()), np.zeros(100, dtype=bool)
    assert (shelter(table, hits, 10) == 1).all()
    hits[[2, 10, 11]] = True  # they wall in the two cells of the corner
    factors = shelter(table, hits, 10)

    def of(*cells):
        [spot] = np.flatnonzero((table.cells == [*cells, *[-1] * (5 - len(cells))]).all(axis=1))
        return factors[spot]

    assert of(0, 1) == (2 + 3) / (1 + 1)
    assert of(1, 2) == of(1, 11) == 3
    assert of(10, 11) == of(2, 3) == of(55, 56) == of(9, 19) == 1
