import pickle
import random

import numpy as np
import pytest

from battleship import BattleshipError, Result, Rules
from battleship.belief import ImpossibleHistory, posterior
from battleship.belief.batch import estimate_batch
from battleship.belief.explanations import explain
from battleship.belief.placements import admissible, placements
from battleship.belief.player import position_of
from battleship.game.dealing import generate_maps
from battleship.game.histories import Histories
from battleship.game.rules import Shot

MISS, HIT, SINK = Result.MISS, Result.HIT, Result.SINK


def random_shots(rules, seed, turns):
    board = generate_maps(1, seed, rules)[0]
    for cell in random.Random(seed).sample(range(rules.cells), turns):
        board.fire(cell % rules.width, cell // rules.width)
    return board


@pytest.mark.parametrize(
    ("rules", "count"),
    [
        (Rules(), 30_093_975_536),
        (Rules(touching=False), 3_851_502_784),
        (Rules(6, 6, (4, 3, 2)), 53_624),
        (Rules(5, 5, (3, 2, 2)), 25_596),
        (Rules(4, 4, (3, 2)), 264),
    ],
)
def test_known_counts(rules, count):
    belief = posterior([], rules)
    assert (belief.count, belief.exact) == (count, True)
    assert belief.probability.sum() == pytest.approx(sum(rules.fleet))
    if rules == Rules():
        assert belief.probability[[0, 4], [0, 5]] == pytest.approx([0.0800, 0.2136], abs=5e-5)


def test_a_count_may_pass_64_bits():
    assert posterior([], Rules(5, 5, (1,) * 25)).count == 15_511_210_043_330_985_984_000_000


def test_a_kind_of_more_than_three_words():
    rules = Rules(20, 20, (2, 1))
    assert posterior([], rules).count == 2 * 20 * 19 * 398


@pytest.mark.parametrize("seed", range(12))
def test_it_agrees_with_brute_force(brute, small, seed):
    history = brute.history(small, seed)
    boards = brute.fitting(small, history)
    covers = np.zeros((len(small.fleet), small.width, small.height))
    for board in boards:
        for index, ship in enumerate(board.ships):
            for x, y in ship.cells:
                covers[index, x, y] += 1 / len(boards)
    belief = posterior(history, small)
    assert (belief.count, belief.exact) == (len(boards), True)
    np.testing.assert_allclose(belief.ship_probability, covers, atol=1e-9)
    np.testing.assert_allclose(belief.probability, covers.sum(axis=0), atol=1e-9)
    # The estimate may be off, but it never rules out what can be.
    assert (posterior(history, small, budget=0).ship_probability[covers > 0] > 0).all()


@pytest.mark.parametrize("budget", [0, 10**9])
def test_it_names_the_first_impossible_shot(brute, small, budget):
    refused = 0
    for seed in range(8):
        rng, history = random.Random(seed), brute.history(small, seed)
        if not history:
            continue
        turn = rng.randrange(len(history))
        result = rng.choice([r for r in (MISS, HIT, SINK) if r != history[turn].result])
        named = small.names_ship(result)
        history[turn] = Shot(*history[turn][:2], result, 0 if named else None)
        if brute.fitting(small, history):
            assert posterior(history, small, budget).count > 0
            continue
        with pytest.raises(ImpossibleHistory) as caught:
            posterior(history, small, budget)
        first = caught.value.turn
        assert brute.fitting(small, history[: first - 1])
        assert not brute.fitting(small, history[:first])
        assert str(caught.value).startswith(f"Shot {first}, ")
        assert pickle.loads(pickle.dumps(caught.value)).turn == first
        refused += 1
    assert refused


def test_the_order_of_shots_is_evidence():
    rules = Rules(5, 1, (3, 2))
    late = posterior([(0, 0, HIT), (2, 0, HIT), (1, 0, SINK)], rules)
    early = posterior([(0, 0, HIT), (1, 0, SINK), (2, 0, HIT)], rules)
    assert (late.count, early.count) == (2, 1)


def test_a_ship_sinks_once():
    history = [(0, 0, SINK, 1), (2, 2, SINK, 1)]
    with pytest.raises(ImpossibleHistory, match=r"Shot 2.*already sunk"):
        posterior(history, Rules(4, 4, (1, 1), sinks="named"))


@pytest.mark.parametrize(
    ("shot", "message"),
    [
        ((10, 0, MISS), "off the 10x10 board"),
        ((0.5, 0, MISS), "whole numbers"),
        ((0, 0), r"must be \(x, y, result\)"),
        (7, r"must be \(x, y, result\)"),
        ((0, 0, Result.NONE), "must answer"),
        ((0, 0, "hit"), "must answer"),
        ((0, 0, SINK, 9), "numbered 0 to 4"),
        ((0, 0, SINK, 1), "sinks=named"),
    ],
)
def test_a_malformed_shot_is_named(shot, message):
    with pytest.raises(BattleshipError, match=f"Shot 2.*{message}"):
        posterior([(5, 5, MISS), shot])


def test_a_bad_budget_is_refused():
    with pytest.raises(BattleshipError, match="budget"):
        posterior([], budget=-1)


@pytest.mark.parametrize("seed", range(4))
def test_the_estimate_is_close_on_the_contests_board(seed):
    history = random_shots(Rules(), seed, 30).history
    exact, rough = posterior(history), posterior(history, budget=0)
    assert (exact.exact, rough.exact) == (True, False)
    assert np.abs(exact.probability - rough.probability).max() < 0.05
    assert 1 <= rough.count / exact.count < 2


@pytest.mark.parametrize("turns", [0, 40, 250])
@pytest.mark.parametrize("sinks", ["anonymous", "silent"])
def test_a_huge_game_is_estimated(turns, sinks):
    rules = Rules(20, 20, (5, 4, 3, 2) * 10, sinks=sinks)
    board = random_shots(rules, 0, turns)
    belief = posterior(board.history, rules, budget=10**6)
    assert not belief.exact
    assert ((belief.probability >= 0) & (belief.probability <= 1)).all()
    assert all(belief.probability[x, y] == (r != MISS) for x, y, r, _ in board.history)


def test_sampled_explanations_add_up_to_the_complete_list():
    rules = Rules()
    table = placements(rules)
    position = position_of(Histories.of([(2, 2, HIT), (3, 2, HIT), (6, 7, HIT)], rules))
    found, _, complete = explain(table, position, admissible(table, position), 10**5, False)
    weights = explain(table, position, admissible(table, position), 3000, True)[1]
    assert complete
    assert weights.sum() == pytest.approx(len(found), rel=0.1)


def test_a_batch_matches_single_estimates():
    rules = Rules(7, 5, (4, 2, 2), sinks="named")
    games = [random_shots(rules, seed, 9 * seed).history for seed in range(4)]
    histories = Histories(rules, len(games))
    for game, history in enumerate(games):
        for x, y, result, sunk in history:
            histories.add(game, rules.cell(x, y), result, sunk)
    order = np.array([3, 0, 2])
    for game, planes in zip(order, estimate_batch(histories, order), strict=True):
        single = posterior(games[game], rules, budget=0).ship_probability
        np.testing.assert_allclose(planes, single.swapaxes(1, 2).reshape(3, -1), atol=1e-6)
