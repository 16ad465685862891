import pickle
import random

import numpy as np
import pytest

from battleship import BattleshipError, Result, Rules
from battleship.belief import ImpossibleHistory, posterior
from battleship.belief.batch import estimate_batch
from battleship.belief.counting import count_exactly, forecast
from battleship.belief.estimate import by_ship, estimate
from battleship.belief.explanations import list_explanations, search
from battleship.belief.inference import MARGIN
from battleship.belief.placements import admissible, placements, position_of
from battleship.game.histories import Histories
from battleship.game.placers import generate_maps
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
    belief = posterior([], rules, placer="uniform")
    assert (belief.count, belief.exact) == (count, True)
    assert belief.probability.sum() == pytest.approx(sum(rules.fleet))
    if rules == Rules():
        assert belief.probability[[0, 4], [0, 5]] == pytest.approx([0.0800, 0.2136], abs=5e-5)


def test_a_count_may_pass_64_bits():
    assert posterior([], Rules(5, 5, (1,) * 25)).count == 15_511_210_043_330_985_984_000_000


def test_a_kind_of_more_than_three_words():
    rules = Rules(20, 20, (2, 1))
    assert posterior([], rules).count == 2 * 20 * 19 * 398


@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_brute_force(brute, small, seed):
    history = brute.history(small, seed)
    boards = brute.fitting(small, history)
    covers = np.zeros((len(small.fleet), small.width, small.height))
    for board in boards:
        for index, ship in enumerate(board.ships):
            for x, y in ship.cells:
                covers[index, x, y] += 1 / len(boards)
    belief = posterior(history, small, placer="uniform")
    assert (belief.count, belief.exact) == (len(boards), True)
    np.testing.assert_allclose(belief.ship_probability, covers, atol=1e-9)
    np.testing.assert_allclose(belief.probability, covers.sum(axis=0), atol=1e-9)
    assert belief.error == 0
    drawn = posterior(history, small, budget=0, placer="uniform")
    assert not drawn.exact
    assert 0 < drawn.error < 0.015
    assert drawn.count == pytest.approx(len(boards), rel=0.03)
    np.testing.assert_allclose(drawn.probability, covers.sum(axis=0), atol=0.015)
    np.testing.assert_allclose(drawn.ship_probability, covers, atol=0.02)
    # The fast estimate may be off, but it never rules out what can be.
    fast = estimate_batch(Histories.of(history, small), np.array([0]))[0]
    assert (fast[covers.swapaxes(1, 2).reshape(fast.shape) > 0] > 0).all()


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
            assert posterior(history, small, budget, "uniform").count > 0
            continue
        with pytest.raises(ImpossibleHistory) as caught:
            posterior(history, small, budget, "uniform")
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
        ((0, 0, Result.NONE), "A shot answers"),
        ((0, 0, "hit"), "A shot answers"),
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
    exact = posterior(history, placer="uniform")
    rough = estimate_batch(Histories.of(history, Rules()), [0])
    assert exact.exact
    assert np.abs(exact.probability.T.ravel() - rough[0].sum(axis=0)).max() < 0.05


@pytest.mark.parametrize(("turns", "sinks"), [(0, "anonymous"), (40, "hits"), (250, "silent")])
def test_a_huge_game_is_estimated(turns, sinks, monkeypatch):
    monkeypatch.setattr("battleship.belief.sampling.WORK", 0)  # the fewest batches
    rules = Rules(20, 20, (5, 4, 3, 2) * 10, sinks=sinks)
    board = random_shots(rules, 0, turns)
    belief = posterior(board.history, rules, budget=10**6)
    assert not belief.exact
    assert belief.probability.sum() == pytest.approx(sum(rules.fleet), abs=0.01)
    assert ((belief.probability >= 0) & (belief.probability <= 1)).all()
    assert all(belief.probability[x, y] == (r != MISS) for x, y, r, _ in board.history)


def test_sampled_explanations_add_up_to_the_complete_list():
    rules = Rules()
    table = placements(rules)
    position = position_of(Histories.of([(2, 2, HIT), (3, 2, HIT), (6, 7, HIT)], rules))
    found = list_explanations(table, position, admissible(table, position), 10**5)
    weights = search(table, position, admissible(table, position), 3000, True, False)[1]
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
        table, position = placements(rules), position_of(Histories.of(games[game], rules))
        single = by_ship(table, position, estimate(table, position, None)[0])
        np.testing.assert_allclose(planes, single, atol=1e-6)


def test_a_crowded_board_has_the_published_odds():
    # Counted by github.com/rpendleton/battleship-rust, with equal ships alike.
    rules = Rules(9, 9, (4, 4, 4, 3, 3, 3, 3, 3), touching=False)
    belief = posterior([], rules, placer="uniform")
    cells = [0, 2, 1, 3, 4], [0, 0, 1, 3, 4]
    assert belief.probability[cells] == pytest.approx([0.43, 0.548, 0.138, 0.152, 0.389], abs=0.015)
    assert belief.count / (6 * 120) == pytest.approx(213_723_152, rel=0.05)
    assert (belief.probability == posterior([], rules, 0, "uniform").probability).all()


@pytest.mark.parametrize("sinks", ["anonymous", "silent", "hits"])
@pytest.mark.parametrize("touching", [True, False])
def test_the_stated_error_holds_on_crowded_boards(sinks, touching):
    rules = Rules(5 if touching else 7, 5 if touching else 7, (4, 3, 3, 2, 2, 1), touching, sinks)
    errors = []
    for seed in range(5):
        history = random_shots(rules, seed, 2 + 3 * seed).history
        exact, drawn = (posterior(history, rules, budget, "uniform") for budget in (10**9, 0))
        assert exact.exact
        assert drawn.error < 0.015
        errors.append(np.abs(exact.probability - drawn.probability).max() / drawn.error)
    assert 0.1 < np.median(errors) < 1
    assert max(errors) < 1.25


@pytest.mark.parametrize("rules", [Rules(7, 7), Rules(7, 7, (4, 3, 2, 2, 1, 1), touching=False)])
@pytest.mark.parametrize("turns", [1, 6])
def test_a_forecast_tells_the_budget_that_a_count_needs(rules, turns):
    position = position_of(Histories.of(random_shots(rules, 1, turns).history, rules))
    work = forecast(rules, position)
    assert count_exactly(rules, position, int(work * MARGIN)) is not None
    assert count_exactly(rules, position, int(work / 2)) is None


def test_hits_tell_twins_apart():
    rules = Rules(6, 1, (3, 3), sinks="hits")
    belief = posterior([(2, 0, HIT, 1), (3, 0, HIT, 0)], rules)
    assert belief.ship_probability[:, :, 0].tolist() == [[0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0]]
    for second in [(3, 0, HIT, 1), (2, 0, HIT, 0)]:
        with pytest.raises(ImpossibleHistory, match="Shot 2"):
            posterior([(2, 0, HIT, 1), second], rules)


def test_rules_may_be_named_or_spelled_out():
    assert posterior([], "small").count == 53_624
    assert posterior([], {"width": 4, "height": 4, "fleet": [3, 2]}).count == 264
