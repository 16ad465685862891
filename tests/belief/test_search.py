from collections import Counter, defaultdict
from functools import cache
from math import factorial, prod

import numpy as np
import pytest

from battleship import BattleshipError, Result, Rules
from battleship.belief import optimal_turns
from battleship.belief.layouts import list_layouts
from battleship.belief.placements import placements, position_of
from battleship.game.histories import Histories
from battleship.game.rules import Shot
from battleship.search.endgame import new_memo, play_out
from battleship.search.hunting import lattice, lattice_memo


def remains(board):
    """The unfired cells of each ship afloat."""
    fired = {shot[:2] for shot in board.history}
    ships = [{board.rules.cell(*c) for c in ship.cells if c not in fired} for ship in board.ships]
    return [frozenset(ship) for ship in ships if ship]


def listed(rules, history, limit=10_000):
    return list_layouts(placements(rules), position_of(Histories.of(history, rules)), limit)


@pytest.mark.parametrize("seed", range(6))
def test_the_list_holds_every_layout_in_proportion(brute, small, seed):
    history = brute.history(small, seed, most=8)
    boards, layouts = brute.fitting(small, history), listed(small, history)
    if boards[0].won:
        assert layouts is None
        return
    found = Counter()
    for pieces, weight in zip(layouts.pieces, layouts.weights, strict=True):
        cells = [layouts.piece_cells[p, : layouts.piece_sizes[p]] for p in pieces if p]
        found[frozenset(frozenset(layouts.live[piece].tolist()) for piece in cells)] += weight
    named = {shot.sunk for shot in history}
    twins = Counter(length for ship, length in enumerate(small.fleet) if ship not in named)
    orders = prod(map(factorial, twins.values()))
    expected = Counter(frozenset(remains(board)) for board in boards)
    assert {layout: weight * orders for layout, weight in found.items()} == expected


def test_a_long_list_is_given_up():
    assert listed(Rules(), []) is None
    assert listed(Rules(4, 4, (3, 2)), [], limit=200) is None
    assert listed(Rules(20, 20, (2,)), []) is None  # too many live cells


def greedy_misses(boards, first=None):
    """The rollout's twin, for gains that are all 1: ties go to the highest cell."""
    if boards[0].won:
        return 0
    shapes = [frozenset().union(*remains(board)) for board in boards]
    if first is None:
        if len(boards) <= 2:
            return len(set(shapes)) - 1
        counts = Counter(cell for shape in shapes for cell in shape)
        first = max(counts, key=lambda cell: (counts[cell], cell))
    children = defaultdict(list)
    for board in boards:
        board.fire(first % board.rules.width, first // board.rules.width)
        children[board.history[-1]].append(board)
    misses = sum(len(group) for shot, group in children.items() if shot.result == Result.MISS)
    return misses + sum(map(greedy_misses, children.values()))


@pytest.mark.parametrize(
    "rules",
    [
        Rules(5, 3, (4, 2), sinks="silent"),
        Rules(5, 4, (4, 2), touching=False),
        Rules(5, 3, (4, 2), sinks="named"),
        Rules(5, 3, (4, 2), sinks="hits"),
        Rules(10, 9, (3,)),  # more than 64 live cells
    ],
)
def test_a_rollout_counts_the_misses_of_real_games(brute, rules):
    history = [Shot(1, 1, Result.MISS)]
    layouts = listed(rules, history)
    gains = np.ones((len(layouts.wounded), 3, max(rules.fleet)), dtype=np.int64)
    memo = new_memo(layouts)
    for first in (-1, 0, 3, len(layouts.live) - 1):
        cell = None if first < 0 else int(layouts.live[first])
        expected = greedy_misses(brute.fitting(rules, history), cell)
        assert play_out(layouts, gains, first, memo) == expected


def test_a_rollout_tells_twins_apart_by_their_hits(brute):
    rules, history = Rules(5, 4, (3, 3), sinks="hits"), [Shot(2, 1, Result.HIT, 1)]
    layouts = listed(rules, history)
    gains = np.ones((len(layouts.wounded), 3, 3), dtype=np.int64)
    expected = greedy_misses(brute.fitting(rules, history))
    assert play_out(layouts, gains, -1, new_memo(layouts)) == expected
    unnamed = layouts._replace(named_hits=False)
    assert play_out(unnamed, gains, -1, new_memo(layouts)) > expected


def test_the_lattice_of_a_corridor_is_every_other_cell():
    rules = Rules(7, 1, (2,))
    table = placements(rules)
    shares = lattice(table, np.array([0b111111], dtype=np.uint64), 0, lattice_memo(table))
    assert (shares > 0.5).tolist() == [False, True] * 3 + [False]


@pytest.mark.parametrize(
    ("rules", "turns"),
    [
        (Rules(3, 3, (2,)), 4.5),
        (Rules(4, 3, (2,)), 5.117647),
        (Rules(4, 4, (2,)), 6.083333),
        (Rules(4, 4, (3,)), 5.625),
        pytest.param(Rules(4, 4, (3, 2), sinks="named"), 8.753788, marks=pytest.mark.slow),
    ],
)
def test_the_solver_gives_the_published_optima(rules, turns):
    assert optimal_turns(rules) == pytest.approx(turns, abs=1e-6)


@pytest.mark.parametrize("sinks", ["anonymous", "named", "silent", "hits"])
@pytest.mark.parametrize("fleet", [(2, 1), (2, 2)])
def test_the_solver_agrees_with_plain_recursion(brute, sinks, fleet):
    rules = Rules(3, 2, fleet, sinks=sinks)
    maps = brute.maps(rules)

    @cache
    def turns(fitting, fired):
        totals = []
        for cell in {(x, y) for x in range(3) for y in range(2)} - fired:
            children = defaultdict(set)
            for index in fitting:
                board = maps[index].fresh()
                for shot in (*fired, cell):
                    board.fire(*shot)
                if not board.won:
                    children[board.history[-1]].add(index)
            totals.append(sum(turns(frozenset(c), fired | {cell}) for c in children.values()))
        return len(fitting) + min(totals)

    best = turns(frozenset(range(len(maps))), frozenset()) / len(maps)
    assert optimal_turns(rules) == pytest.approx(best)


@pytest.mark.parametrize("positions", [-1, 1.5, "many"])
def test_the_solver_refuses_a_bad_limit(positions):
    with pytest.raises(BattleshipError, match="positions must be"):
        optimal_turns("small", positions)


@pytest.mark.parametrize("rules", ["contest", Rules(5, 5, (3, 2))])
def test_the_solver_gives_up_on_a_large_board(rules):
    with pytest.raises(BattleshipError, match="too much to solve"):
        optimal_turns(rules, positions=1000)
