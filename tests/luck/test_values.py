import numpy as np
import pytest

from battleship import BattleshipError, Board, Result, Rules, Ship, generate_maps
from battleship.arena.referee import Game, play_games
from battleship.belief import posterior
from battleship.belief.estimate import full_estimate
from battleship.belief.placements import placements, position_of
from battleship.game.histories import Histories
from battleship.luck import (
    Learner,
    Tracker,
    Unavailable,
    adjusted_turns,
    grade_shots,
    network,
    seconds_to_learn,
    store,
    sum_errors,
    value_for,
)
from battleship.luck.adjusting import review
from battleship.support.seeds import random_state

TINY = Rules(4, 4, (3, 2))


@pytest.mark.parametrize("rules", ["contest", "named", "hasbro"])
def test_the_shipped_values_take_out_most_of_the_spread(rules):
    assert seconds_to_learn(rules) == 0
    maps = generate_maps(40, rules=rules)
    games = play_games("density", maps)
    adjusted = adjusted_turns(value_for(rules), maps, games)
    # Now and then a game leaves three lone hits be, and keeps the luck that follows.
    assert np.sort(adjusted)[1:-1].std() < 1.2 < np.std([game.turns for game in games]) / 5
    later = adjusted_turns(value_for(rules), maps[35:], games[35:], first=35)
    assert later.tolist() == adjusted[35:].tolist()


def test_repeats_and_forfeits_are_not_forgiven():
    value, maps = value_for("contest"), generate_maps(1) * 3
    (game,) = play_games("parity", maps[:1])
    wasteful = Game(game.turns + 3, True, [*game.cells[:3], *game.cells])
    plain, repeated, forfeit = (
        adjusted_turns(value, maps[:1], [played])[0]
        for played in (game, wasteful, Game(1000, False))
    )
    assert (repeated, forfeit) == (pytest.approx(plain + 3), 1000)


def test_aimless_fire_is_adjusted_until_its_third_lone_hit():
    value, maps = (
        value_for("contest"),
        [Board([Ship(0, 2 * i, n) for i, n in enumerate(Rules().fleet)])],
    )
    cells = [99, 98, 97, 96, 0, 20, 40, 60]
    scores = [adjusted_turns(value, maps, [Game(99, False, cells[:end])])[0] for end in (6, 7, 8)]
    assert scores[0] != scores[1] == scores[2]


@pytest.mark.parametrize("sinks", ["anonymous", "named", "silent", "hits"])
def test_an_outcomes_features_are_the_next_positions(sinks):
    rules = Rules(5, 5, (3, 2, 2), sinks=sinks)
    value = store.learn_value(rules, 1)
    for hidden in generate_maps(5, rules=rules):
        board = hidden.fresh()
        (game,) = play_games("parity", [board])
        outlook, outcomes = review(value, board, game.cells, random_state(), 4)
        for turn, cell in enumerate(game.cells):
            board.fire(cell % 5, cell // 5)
            after = value.features(Histories.of(board.history, rules), [0])
            assert outlook.features[turn, outcomes[turn]] == pytest.approx(after[0], abs=1e-6)
        assert value(after).tolist() == [0]


@pytest.mark.parametrize("rules", ["contest", "hasbro"])
def test_without_samples_the_chances_are_close_and_every_real_outcome_is_described(rules):
    value = value_for(rules)
    # Four ships side by side: the explanation that is true is among those that pruning skips.
    hidden = Board([Ship(2, 2 + i, n) for i, n in enumerate(value.rules.fleet)], value.rules)
    cells = [0, 99, 23, 33, 43, 53, 44, 42, 22, 24]
    quick, outcomes = review(value, hidden, cells, random_state(), 0)
    sampled, _ = review(value, hidden, cells, random_state(), 3000)
    assert quick.chances == pytest.approx(sampled.chances, abs=0.07)
    assert quick.features[np.arange(len(cells)), outcomes, 0].all()
    with pytest.raises(BattleshipError, match="bias"):
        adjusted_turns(value, [hidden], [Game(99, False, cells)], samples=0)


def test_pruning_skips_most_explanations_of_a_line_and_little_of_its_chances():
    rules = Rules()
    game = Histories.of([(x, 4, Result.HIT) for x in (3, 4, 5)], rules)
    whole, pruned = (
        full_estimate(placements(rules), position_of(game), None, prune) for prune in (False, True)
    )
    assert whole.complete
    assert not pruned.complete
    assert len(pruned.explanations) < len(whole.explanations) / 3
    assert pruned.chances == pytest.approx(whole.chances, abs=0.005)


def test_a_value_is_learned_once_and_survives_a_bad_cache(tmp_path, monkeypatch):
    assert 0 < seconds_to_learn(TINY) < 3
    monkeypatch.setattr(store, "training_size", lambda rules: (100, 1))

    def value_in(cache):
        calls = []
        monkeypatch.setattr(store, "_values", {})
        monkeypatch.setattr(store, "cache_folder", lambda: cache)
        weights = value_for(TINY, lambda *step: calls.append(step)).weights
        return {name: array.tolist() for name, array in weights.items()}, bool(calls)

    weights, learned = value_in(tmp_path)
    assert learned
    assert value_in(tmp_path) == (weights, False)
    (file,) = tmp_path.glob("values/*")
    file.write_bytes(file.read_bytes()[:-9])
    assert value_in(tmp_path) == (weights, True)
    *start, low, high, top = file.read_bytes()
    file.write_bytes(bytes([*start, low ^ 1, high, top]))
    assert value_in(tmp_path) == (weights, True)
    assert value_in(file) == (weights, True)  # a file is no folder, so nothing can be written
    maps = generate_maps(100, rules=TINY)
    games = play_games("density", maps)
    assert adjusted_turns(value_for(TINY), maps, games).std() < np.std([g.turns for g in games]) / 2


def test_gradients_match_finite_differences():
    rng, weights = np.random.default_rng(0), network.fresh_weights(5, 0)
    features = rng.random((7, 5), dtype=np.float32)
    targets = rng.random(7, dtype=np.float32)
    for name, slope in network.gradients(weights, features, targets).items():
        nudge = rng.normal(0, 1e-3, slope.shape).astype(np.float32)
        up, down = (
            np.mean((network.forward({**weights, name: moved}, features) - targets) ** 2) / 2
            for moved in (weights[name] + nudge, weights[name] - nudge)
        )
        assert (up - down) / 2 == pytest.approx((slope * nudge).sum(), rel=0.02)


def test_errors_are_summed_within_each_game():
    errors, ended = np.array([[1.0], [2], [4], [8]]), np.array([[False], [True], [False], [False]])
    assert sum_errors(errors, ended, 0.5).ravel().tolist() == [2, 2, 8, 8]


def test_a_learner_follows_its_player_and_resumes_exactly():
    shared, maps = store.learn_value(TINY, 100), generate_maps(300, rules=TINY)
    games = play_games("random", maps)
    empty = shared.features(Histories(TINY, 1), [0])
    before = shared(empty)

    def learn(learner, part):
        for board, game in zip(maps[part], games[part], strict=True):
            outlook, outcomes = review(learner.value, board, game.cells, learner.random, 8)
            steps = np.arange(game.turns)
            features = np.vstack([empty, outlook.features[steps, outcomes][:-1]])
            errors = outlook.expected - learner.value(features)
            learner.learn(features[:, None], errors[:, None], steps[:, None] == steps[-1])

    whole, resumed = Learner(shared, rate=1e-3), Learner(shared, seed=9, rate=1e-3)
    learn(whole, slice(290))
    resumed.restore(whole.state())
    for learner in (whole, resumed):
        learn(learner, slice(290, None))
    np.testing.assert_equal(whole.state(), resumed.state())
    # Random fire finds the last of 5 cells in 16 after 5 * 17 / 6 turns.
    assert whole.value(empty)[0] == pytest.approx(5 * 17 / 6 - 5, abs=1)
    assert shared(empty) == before < 6
    with pytest.raises(BattleshipError, match="other rules"):
        Learner(value_for("contest")).restore(whole.state())


def test_rules_whose_games_cost_too_much_are_refused():
    with pytest.raises(Unavailable, match="so many explanations"):
        value_for(Rules(12, 12, (3, 3, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1), sinks="silent"))


@pytest.mark.parametrize("sinks", ["anonymous", "named", "silent", "hits"])
def test_a_tracker_agrees_with_a_fresh_look_ahead_through_repeats_and_restarts(sinks, monkeypatch):
    rules, rng = Rules(5, 5, (3, 2, 2), sinks=sinks), np.random.default_rng(0)
    value, boards = store.learn_value(rules, 1), generate_maps(6, rules=rules)
    tracker, histories, described = Tracker(value), Histories(rules, 6), []
    describe = type(value)._describe
    monkeypatch.setattr(
        type(value), "_describe", lambda *given: described.append(given) or describe(*given)
    )
    calls = []
    for step in range(70):
        games = rng.permutation(6)[: 6 if step < 50 else 4]
        unfired = histories.results[games] == 0
        cells = (rng.random(unfired.shape) + 0.7 * unfired).argmax(axis=1)
        described.clear()
        before, outlook = tracker.look_ahead(histories, games, cells)
        calls.append(len(described))
        fresh = value.look_ahead(histories, games, cells, random_state(), 0)
        assert before.tolist() == value(value.features(histories, games)).tolist()
        assert outlook.chances.tolist() == fresh.chances.tolist()
        likely = fresh.chances > 1e-9
        assert outlook.worth[likely].tolist() == fresh.worth[likely].tolist()
        assert outlook.expected == pytest.approx(fresh.expected, abs=1e-9)
        for game, cell in zip(games, cells, strict=True):
            boards[game].fire(cell % 5, cell // 5)
            histories.add(game, cell, *boards[game].history[-1][2:])
            if boards[game].won:
                boards[game] = boards[game].fresh()
                histories.clear(game)
    assert {1, 2} == set(calls)  # some steps describe the outcomes alone


@pytest.mark.parametrize("rules", ["contest", "hasbro"])
def test_grades_add_up_to_the_score_and_agree_with_the_adjustment(rules):
    value, maps = value_for(rules), generate_maps(1, rules=rules) * 6
    (good,), (aimless,) = (play_games(player, maps[:1]) for player in ("density", "random"))
    games = [
        good,
        aimless,
        Game(good.turns + 2, True, [*good.cells[:5], *good.cells[3:]]),
        Game(good.turns + 3, True, good.cells),  # three moves were no cell
        Game(1000, False, good.cells[:9]),
        Game(1000, False),
    ]
    adjusted = adjusted_turns(value, maps, games, seed=3)
    graded = [grade_shots(value, maps[0], game, 3, number) for number, game in enumerate(games)]
    for game, grades, score in zip(games, graded, adjusted, strict=True):
        assert grades.par + grades.lost.sum() + grades.luck.sum() == pytest.approx(game.turns)
        assert grades.par + grades.lost.sum() == pytest.approx(score)
        results = [shot.result for shot in maps[0].replay(game.cells).history]
        assert grades.results.tolist() == results + [Result.NONE] * (game.turns != len(results))
    assert abs(graded[0].lost.sum()) < 4 < graded[1].lost.sum()
    repeats = graded[2].lost[5:7], graded[2].luck[5:7], graded[2].chances[5:7]
    assert np.array(repeats).tolist() == [[1, 1], [0, 0], [0, 0]]
    assert graded[3].lost[-1] == 3
    first_hit = (graded[0].results == Result.HIT).argmax()
    assert graded[0].luck[first_hit] < 0
    for turn in (first_hit + 1, 20, 30):
        (*history, shot) = maps[0].replay(good.cells[: turn + 1]).history
        exact = posterior(history, rules).probability[shot.x, shot.y]
        assert graded[0].chances[turn] == pytest.approx(exact, abs=0.04)
