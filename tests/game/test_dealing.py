"""Rules and placement, against a plain enumeration of every layout."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from battleship import BattleshipError, Rules, generate_maps
from battleship.game.dealing import deal_grids, to_grids
from battleship.game.rules import fleet_fits
from battleship.support.seeds import random_state


def layouts(width, height, fleet, touching, placed=(), chance=1.0):
    """Yield every layout, with its chance when each ship is uniform over the free spots."""
    if not fleet:
        yield placed, chance
        return
    near = [0] if touching else [-1, 0, 1]
    closed = {(x + u, y + v) for ship in placed for x, y in ship for u in near for v in near}
    water = {(x, y) for x in range(width) for y in range(height)} - closed
    spots = {
        frozenset((x + step * u, y + step * v) for step in range(fleet[0]))
        for x, y in water
        for u, v in [(1, 0), (0, 1)]
    }
    free = [spot for spot in spots if spot <= water]
    for spot in free:
        yield from layouts(width, height, fleet[1:], touching, (*placed, spot), chance / len(free))


def chances(rules, placement):
    """Each map's chance, keyed by its grid's bytes."""
    order = sorted(range(len(rules.fleet)), key=lambda ship: -rules.fleet[ship])
    lengths = [rules.fleet[ship] for ship in order]
    weights = {}
    for ships, chance in layouts(rules.width, rules.height, lengths, rules.touching):
        grid = np.full(rules.cells, -1, dtype=np.int8)
        for index, ship in zip(order, ships, strict=True):
            grid[[x + rules.width * y for x, y in ship]] = index
        weights[grid.tobytes()] = chance if placement == "sequential" else 1
    total = sum(weights.values())
    return {grid: weight / total for grid, weight in weights.items()}


@pytest.mark.parametrize("placement", ["sequential", "uniform"])
@pytest.mark.parametrize(
    "shape",
    [(4, 4, (3, 2), True), (4, 3, (1, 3, 2), True), (5, 3, (3, 2, 1), False), (3, 5, (4, 2), True)],
)
def test_maps_follow_their_own_distribution_and_not_the_other(shape, placement):
    rules, count = Rules(*shape, placement=placement), 200_000
    seen = Counter(map(bytes, deal_grids(count, rules, random_state("test")).view(np.uint8)))
    for candidate in ("sequential", "uniform"):
        expected = chances(rules, candidate)
        assert seen.keys() == expected.keys()
        fit = chisquare([seen[grid] for grid in expected], [count * p for p in expected.values()])
        assert (fit.pvalue > 1e-3) == (candidate == placement)


def test_the_enumeration_gives_the_known_count():
    assert len(list(layouts(4, 4, (3, 2), True))) == 264


@given(
    st.integers(1, 4),
    st.integers(1, 4),
    st.lists(st.integers(1, 4), min_size=1, max_size=4),
    st.booleans(),
)
def test_a_fleet_fits_when_a_layout_exists(width, height, fleet, touching):
    exists = any(layouts(width, height, sorted(fleet, reverse=True), touching))
    assert fleet_fits(width, height, tuple(fleet), touching) is exists


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fleet": (11,)}, "cannot fit"),
        ({"fleet": (4,) * 25}, "cannot fit"),  # the area is right, but bars of 4 cannot tile it
        ({"width": 6, "height": 6, "touching": False}, "cannot fit on a 6x6 board without"),
        ({"width": 21}, "width must be from 1 to 20"),
        ({"height": 2.5}, "height must be"),
        ({"fleet": ()}, "fleet must list"),
        ({"fleet": (3, 0)}, "fleet must list"),
        ({"fleet": 5}, "fleet must list"),
        ({"touching": "no"}, "true or false"),
        ({"sinks": "name"}, "Did you mean named"),
        ({"placement": "random"}, "sequential, uniform"),
    ],
)
def test_impossible_rules_are_refused(options, cause):
    with pytest.raises(BattleshipError, match=cause):
        Rules(**options)


def test_a_fleet_that_fits_but_cannot_be_dealt_is_reported():
    with pytest.raises(BattleshipError, match="too crowded for uniform placement"):
        generate_maps(1, rules=Rules(fleet=(5,) * 20, placement="uniform"))


def test_seeds_repeat_and_streams_differ():
    maps = generate_maps(50, seed=1)
    assert generate_maps(20, seed=1) == maps[:20]
    for other in (generate_maps(50, seed=2), generate_maps(50, seed=1, stream="tuning")):
        assert not any(board in maps for board in other)


def test_boards_and_grids_are_the_same_maps():
    rules = Rules(20, 3, (1, 7, 3), touching=False)
    dealt = deal_grids(100, rules, random_state("maps", 4))
    assert (to_grids(generate_maps(100, 4, rules)) == dealt).all()
