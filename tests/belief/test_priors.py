"""The posterior and the players under a placer, against every map of a small board."""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import combinations
from math import prod

import numpy as np
import pytest
from scipy.stats import chisquare

from battleship import BattleshipError, Board, Result, Rules, Ship, generate_maps
from battleship.baselines.champion import Champion
from battleship.baselines.posterior import Posterior
from battleship.belief import ImpossibleHistory, inference, posterior, sampling
from battleship.game.dealing import WATER, deal_grids, to_boards
from battleship.game.placer import Weighted
from battleship.game.spots import spots
from battleship.support.seeds import random_state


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
    if placer == "uniform":
        return 1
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
    monkeypatch.setattr(inference, "MOST_WEIGHED", 0)
    history = brute.history(small, 1, most=4)
    boards = brute.fitting(small, history)
    belief = posterior(history, small, placer=(placer := lopsided(small, 0.2)))
    assert not belief.exact
    assert np.abs(belief.probability - truth(boards, placer)).max() <= belief.error < 0.015


@pytest.mark.parametrize("placement", ["sequential", "uniform"])
def test_the_default_prior_is_the_rules_placement(brute, small, monkeypatch, placement):
    history, rules = brute.history(small, 1, most=4), replace(small, placement=placement)
    boards = brute.fitting(small, history)
    listed, sampled = posterior(history, rules), posterior(history, rules, budget=0)
    monkeypatch.setattr(inference, "MOST_WEIGHED", 0)
    corrected, wanted = posterior(history, rules), truth(boards, placement)
    assert [one.exact for one in (listed, corrected, sampled)] == [
        True,
        placement == "uniform",
        False,
    ]
    assert [one.counted for one in (listed, corrected, sampled)] == [True, True, False]
    assert corrected.count == len(boards)
    for belief in (listed, corrected, sampled):
        # `error` is a 95% bound, so now and then it is passed by a little.
        assert np.abs(belief.probability - wanted).max() <= 1.25 * belief.error + 1e-9 < 0.005
        assert ((belief.probability > 0) == (wanted > 0)).all()


@pytest.mark.parametrize("rules", [Rules(), Rules(7, 7), Rules(touching=False)])
def test_the_default_posterior_matches_the_maps_that_the_rules_deal(rules):
    ships = deal_grids(300_000, rules, random_state(0)).reshape(-1, rules.height, rules.width)
    dealt = (ships[ships[:, 0, 1] == WATER] != WATER).mean(axis=0).T
    history = [(1, 0, Result.MISS)]
    assert np.abs(posterior(history, rules).probability - dealt).max() < 0.005
    assert np.abs(posterior(history, rules, placer="uniform").probability - dealt).max() > 0.007


@pytest.mark.parametrize("listed", [True, False])
def test_layouts_are_drawn_as_often_as_they_are_likely(brute, small, monkeypatch, listed):
    if not listed:
        monkeypatch.setattr(sampling.LayoutPrior, "list_all", lambda *_: None)
    for seed, placer in enumerate(["uniform", "sequential", lopsided(small, 0.2)]):
        history = brute.history(small, 5 + seed, most=7)
        boards = brute.fitting(small, history)
        weights = np.array([chance(board, placer) for board in boards])
        drawn = Counter(b.ships for b in posterior(history, small, placer=placer).sample(3000))
        seen = np.array([drawn[board.ships] for board in boards])
        assert seen.sum() == 3000
        if len(boards) > 1:  # rare layouts are tested in groups
            groups = (
                np.argsort(weights, kind="stable").argsort() * min(len(boards), 30) // len(boards)
            )
            due = np.bincount(groups, weights) * 3000 / weights.sum()
            assert chisquare(np.bincount(groups, seen), due).pvalue > 1e-4


def test_sequential_draws_put_twins_down_in_their_order():
    """The first of two ships on a line lies anywhere evenly, and the second does not."""
    boards = posterior([], Rules(5, 1, (2, 2)), placer="sequential").sample(4000)
    for ship, shares in enumerate([[2, 2, 2, 2], [3, 1, 1, 3]]):
        seen = np.bincount([board.ships[ship].x for board in boards])
        assert chisquare(seen, 500 * np.array(shares)).pvalue > 1e-3


@pytest.mark.parametrize("rules", ["contest", "hasbro", "sea-battle"])
def test_drawn_maps_of_a_full_game_answer_as_the_history_did(rules):
    [board] = generate_maps(1, 3, rules)
    for cell in np.random.default_rng(0).permutation(100)[:25].tolist():
        board.fire(cell % 10, cell // 10)
    belief = posterior(board.history, rules, budget=0)
    drawn = belief.sample(200, seed=1)
    assert drawn == belief.sample(200, seed=1) != belief.sample(200, seed=2)
    assert len({other.ships for other in drawn}) > 195
    grids = inference.posterior_grids(board.history, board.rules, 20, random_state(0), "sequential")
    for other in drawn + to_boards(grids, board.rules):
        assert Board(other.ships, rules) == other
        for shot in board.history:
            other.fire(shot.x, shot.y)
        assert other.history == board.history


def test_the_number_of_draws_is_checked():
    belief = posterior([], "small")
    assert belief.sample(0) == []
    with pytest.raises(BattleshipError, match="at most 2,222,222 at a time"):
        belief.sample(10**9)
    for count in (-1, 2.5, "3"):
        with pytest.raises(BattleshipError, match="count must be"):
            belief.sample(count)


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
