"""The sampled chances against brute force, which follows the dealer's steps in plain Python."""

from collections import Counter
from random import Random

import numpy as np
import pytest

from battleship import BattleshipError, Board, Result, Rules, Ship
from battleship.arena.referee import Game
from battleship.game.histories import Histories
from battleship.game.rules import PRESETS
from battleship.luck import Unavailable, Value, adjusted_turns, hit_chances, value_for
from battleship.luck.features import count_features
from battleship.luck.network import fresh_weights
from battleship.luck.training import learn_value
from battleship.support.seeds import random_state


def all_maps(rules):
    """Every map, and its chance of being dealt."""
    gap = 0 if rules.touching else 1

    def clash(one, other):
        return any(max(abs(x - u), abs(y - v)) <= gap for x, y in one.cells for u, v in other.cells)

    fleets = [((), 1.0)]
    for length in sorted(rules.fleet, reverse=True):
        spots = [
            Ship(x, y, length, lying)
            for lying in (True, False)[:length]
            for x in range(rules.width - (length - 1) * lying)
            for y in range(rules.height - (length - 1) * (not lying))
        ]
        grown = []
        for ships, chance in fleets:
            free = [spot for spot in spots if not any(clash(spot, ship) for ship in ships)]
            ways = len(free) if rules.placement == "sequential" else 1
            grown += [((*ships, spot), chance / ways) for spot in free]
        fleets = grown
    chances = np.array([chance for _, chance in fleets])
    return [Board(ships, rules) for ships, _ in fleets], chances / chances.sum()


def bad_value(rules):
    weights = fresh_weights(count_features(rules), seed=1)
    return Value(rules, {name: 2 * array for name, array in weights.items()})


def fired(board, cells):
    board = board.fresh()
    for cell in cells:
        board.fire(cell % board.rules.width, cell // board.rules.width)
    return board


def copies(board, count):
    return Histories.of(board.history, board.rules), np.zeros(count, dtype=int)


RULES = [
    Rules(4, 3, (2, 3, 2), sinks=sinks, placement=placement)
    for sinks in ("anonymous", "named", "silent", "hits")
    for placement in ("sequential", "uniform")
] + [
    Rules(5, 3, (3, 2, 1), touching=False),  # with dead ends
    Rules(5, 3, (2, 2, 2), touching=False, sinks="named"),
]


def label(rules):
    return f"{rules.sinks}-{rules.placement}{'' if rules.touching else '-apart'}"


@pytest.mark.parametrize("rules", RULES, ids=label)
def test_even_one_sample_gives_unbiased_chances_of_every_outcome(rules):
    (maps, prior), value, rng, count = all_maps(rules), bad_value(rules), Random(0), 3000
    for shots in (0, 2, 3, 4, 5, 7):
        *cells, cell = rng.sample(range(rules.cells), shots + 1)
        board = fired(rng.choice(maps), cells)
        exact = Counter()
        for other, chance in zip(maps, prior, strict=True):
            *history, last = fired(other, [*cells, cell]).history
            if history == board.history:
                exact[last.result, -1 if last.sunk is None else last.sunk] += chance
        histories, games = copies(board, count)
        outlook = value.look_ahead(histories, games, games + cell, random_state(shots), samples=1)
        wanted = np.zeros(outlook.chances.shape[1])
        for (result, ship), chance in exact.items():
            wanted[outlook.outcomes(games + result, ship)[0]] += chance / exact.total()
        error = outlook.chances.std(axis=0) / count**0.5
        assert (abs(outlook.chances.mean(axis=0) - wanted) <= 4 * error + 1e-9).all()


def test_hit_chances_tell_the_placements_apart():
    found = {}
    for placement in ("sequential", "uniform"):
        rules = Rules(5, 3, (3, 2, 1), touching=False, placement=placement)
        maps, prior = all_maps(rules)
        histories, games = copies(maps[0], 4000)
        found[placement] = hit_chances(histories, games, games + 7, random_state()).mean()
        exact = prior @ [board.ship_at(2, 1) is not None for board in maps]
        assert found[placement] == pytest.approx(exact, abs=0.005)
    assert abs(found["sequential"] - found["uniform"]) > 0.02


def follow_hits(board):
    """A player that uses its results, and repeats its first shot."""
    board, queue = board.fresh(), [5, 5, *range(0, 12, 2), *range(1, 12, 2)]
    cells = []
    while not board.won:
        cell = queue.pop(0)
        if cell not in cells or len(cells) == 1:
            cells.append(cell)
            if board.fire(cell % 4, cell // 4) == Result.HIT:
                queue = [(cell + 1) % 12, (cell + 4) % 12, *queue]
    return cells


@pytest.mark.parametrize(("rules", "cap"), [*((rules, 99) for rules in RULES[:4]), (RULES[6], 10)])
def test_adjusted_turns_keep_the_exact_mean_whatever_the_value(rules, cap):
    maps, prior = all_maps(rules)
    games = [Game(len(cells), True, cells) for cells in (follow_hits(b)[:cap] for b in maps)]
    turns = np.array([game.turns for game in games])
    for value in (bad_value(rules), learn_value(rules, 60)):
        one, other = (adjusted_turns(value, maps, games, seed, samples=4) for seed in (0, 1))
        # Every map is played, so the only noise is the samples'.
        error = np.sqrt(prior**2 @ (one - other) ** 2) / 2
        assert prior @ (one + other) / 2 == pytest.approx(prior @ turns, abs=4 * error)
        assert 0 < error < 0.08


def test_a_repeat_hits_nothing_and_bad_input_is_refused():
    histories, state = Histories.of([(0, 0, Result.HIT)], Rules()), random_state()
    assert hit_chances(histories, [0], [0], state).tolist() == [0]
    for games, cells in [([1], [0]), ([0], [100]), ([0], [-1]), ([0], [1, 2]), ([0], [0.5])]:
        with pytest.raises(BattleshipError):
            hit_chances(histories, games, cells, state)
    with pytest.raises(BattleshipError, match="samples"):
        hit_chances(histories, [0], [1], state, samples=-1)
    with pytest.raises(BattleshipError, match="random_state"):
        hit_chances(histories, [0], [1], state[:0])


def test_a_crowded_board_is_refused_with_the_reason():
    with pytest.raises(Unavailable, match="too crowded"):
        value_for(Rules(9, 9, (4, 4, 4, 3, 3, 3, 3, 3), touching=False))


def test_a_crowded_board_still_has_the_fast_estimates_chances():
    histories = Histories.of([(0, 0, Result.HIT), (1, 0, Result.MISS)], PRESETS["sea-battle"])
    chances = hit_chances(histories, [0, 0], [10, 11], random_state(), samples=0)
    assert chances == pytest.approx([1, 0])
