"""The posterior and the players under a placer, against every map of a small board."""

from functools import cache
from itertools import combinations
from math import prod

import numpy as np
import pytest

from battleship import Result, Rules, Ship, generate_maps
from battleship.baselines.champion import Champion
from battleship.baselines.posterior import Posterior
from battleship.belief import ImpossibleHistory, posterior, weighing
from battleship.game.placer import Weighted
from battleship.game.spots import spots


def liking(x, y, length, lying):
    return 0.2 + (3 * x + 5 * y + length + 2 * lying) % 7


def lopsided(rules, contact=1.0):
    boxes = spots(rules).boxes.tolist()
    return Weighted("mine", rules, [liking(x, y, w * h, h == 1) for x, y, w, h in boxes], contact)


@cache
def near(one, other, gap):
    return any(abs(x - u) <= gap >= abs(y - v) for x, y in one.cells for u, v in other.cells)


@cache
def room(rules, placed, length):
    ships = [
        Ship(x, y, length, lying)
        for x, y, lying in np.ndindex(rules.width, rules.height, 2)
        if (x + length <= rules.width if lying else y + length <= rules.height)
    ]
    return sum(not any(near(s, other, not rules.touching) for other in placed) for s in ships)


def chance(board, placer):
    rules, ships = board.rules, board.ships
    if placer == "sequential":
        order = tuple(sorted(ships, key=lambda ship: -ship.length))
        return prod(1 / room(rules, order[:n], ship.length) for n, ship in enumerate(order))
    if placer == "edges":
        rim = (0, rules.width - 1), (0, rules.height - 1)
        return 8 ** sum(all(x in rim[0] or y in rim[1] for x, y in s.cells) for s in ships)
    touch = any(near(*pair, 1) for pair in combinations(ships, 2))
    return prod(liking(s.x, s.y, s.length, s.horizontal) for s in ships) * placer.contact**touch


def truth(boards, placer):
    rules = boards[0].rules
    total, weights = np.zeros((rules.width, rules.height)), [chance(b, placer) for b in boards]
    for board, weight in zip(boards, weights, strict=True):
        for ship in board.ships:
            for cell in ship.cells:
                total[cell] += weight
    return total / sum(weights)


def test_the_posterior_is_exact_under_each_placer(brute, small):
    for seed in range(5):
        history = brute.history(small, seed, most=6)
        boards = brute.fitting(small, history)
        for placer in ("edges", "sequential", lopsided(small, 0.2)):
            belief = posterior(history, small, placer=placer)
            assert (belief.exact, belief.count) == (True, len(boards))
            np.testing.assert_allclose(belief.probability, truth(boards, placer), atol=1e-9)


def test_a_sample_is_within_its_stated_error(brute, small, monkeypatch):
    monkeypatch.setattr(weighing, "MOST_LAYOUTS", 0)
    history = brute.history(small, 1, most=4)
    boards = brute.fitting(small, history)
    for placer in ("sequential", lopsided(small, 0.2)):
        belief = posterior(history, small, placer=placer)
        assert not belief.exact
        assert np.abs(belief.probability - truth(boards, placer)).max() <= belief.error < 0.015


def test_the_empty_board_shows_what_the_placer_deals():
    dealt = np.zeros((10, 10))
    for board in generate_maps(10_000, 0, placer="edges"):
        dealt[tuple(np.transpose([cell for ship in board.ships for cell in ship.cells]))] += 1e-4
    assert np.abs(posterior([], budget=0, placer="edges").probability - dealt).max() < 0.025


def test_shots_that_the_placer_rules_out_stop_no_player():
    rules = Rules(4, 1, (2,))
    left, history = Weighted("left", rules, [1, 0, 0]), [(0, 0, Result.MISS)]
    with pytest.raises(ImpossibleHistory, match="No fleet from placer=left"):
        posterior(history, rules, placer=left)
    assert Posterior(rules, placer=left).heatmap(history).ravel().tolist() == [0, 0.5, 1, 0.5]


@pytest.mark.parametrize("contact", [1.0, 0.2])
def test_the_players_estimate_is_exact_once_one_ship_is_hidden(brute, contact):
    rules, checked = Rules(4, 4, (3, 2)), 0
    placer = lopsided(rules, contact)
    for seed in range(25):
        history = brute.history(rules, seed, most=7)
        if any(shot.result != Result.MISS for shot in history):
            expected = truth(brute.fitting(rules, history), placer)
            for shot in history:
                expected[shot.x, shot.y] = 0
            heat = Posterior(rules, placer=placer).heatmap(history)
            np.testing.assert_allclose(heat, expected, atol=1e-9)
            checked += 1
    assert checked > 10


def test_the_search_weighs_layouts_by_the_prior():
    """One ship on a line: the best play starts at the placement that is nearly certain."""
    rules = Rules(9, 1, (2,))
    for favourite in (0, 7):
        weights = np.where(np.arange(8) == favourite, 200.0, 1.0)
        x, _ = Champion(rules, placer=Weighted("one", rules, weights)).next_move(Result.NONE)
        assert x in (favourite, favourite + 1)
