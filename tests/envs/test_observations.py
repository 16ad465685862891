"""Observations hold the public history, all of it that they claim, and nothing else."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from battleship import Board, Result, Rules, Ship, envs, generate_maps
from battleship.belief import posterior
from battleship.belief.deduction import Deductions
from battleship.envs import BattleshipEnv
from battleship.envs.planes import OBSERVATIONS
from battleship.game.histories import Histories

ONE = Board.from_text(". . . .\n. . . .\nA A A .\nB B . .")
OTHER = Board.from_text(". A . .\n. A . .\n. A . .\nB B . .")


def observe(board, actions, obs):
    env = BattleshipEnv(board.rules, obs, maps=[board])
    env.reset()
    return np.stack([env.step(action)[0] for action in actions])


@pytest.mark.parametrize("obs", OBSERVATIONS)
def test_two_maps_with_the_same_history_look_the_same(obs):
    same = [15, 0, 1, 5, 3]  # miss, hit, sink, hit, miss on both maps
    assert (observe(ONE, same, obs) == observe(OTHER, same, obs)).all()
    assert (observe(ONE, [*same, 4], obs) != observe(OTHER, [*same, 4], obs)).any()


def test_the_plain_planes():
    game = [15, 0, 1, 5]
    raw = observe(ONE, game, "raw")[-1].reshape(4, 16)
    assert [np.flatnonzero(plane).tolist() for plane in raw[1:]] == [[15], [0, 1, 5], [1]]
    assert (raw[:3].sum(axis=0) == 1).all()
    assert (observe(ONE, game, "grid")[-1].ravel() == raw[2] - raw[1]).all()
    assert observe(ONE, game, "ships")[-1, 4:, 0, 0].tolist() == pytest.approx([1 / 2, 2 / 5])


def test_three_hits_and_a_sink_may_be_either_ship():
    planes = observe(ONE, [4, 5, 6], "deduced")[-1]
    assert planes[4, 1].tolist() == [0.5, 1, 1, 0]
    assert planes[5:10, 0, 0].tolist() == [0, 0.5, 0.5, 0, 0]
    assert planes[10, 1].tolist() == [1, 1, 1, 0]
    assert planes[11:16, 0, 0].tolist() == [0, 1, 0, 0, 0]


def test_the_belief_planes_are_the_posterior():
    board, game = generate_maps(1, 2)[0], [44, 55, 13, 78, 31]
    planes = observe(board, game, "belief")[-1]
    for action in game:
        board.fire(action % 10, action // 10)
    exact = posterior(board.history, board.rules, placer="uniform").probability.T * planes[0]
    assert planes[16] == pytest.approx(exact, abs=0.02)
    assert planes[18:23].sum(axis=0) == pytest.approx(planes[16] / planes[16].max(), abs=1e-5)


def negated(planes, histories):
    return -planes[:, :2] * histories.counters[:, 0, None, None, None]


@pytest.mark.parametrize("obs", [*OBSERVATIONS, negated])
def test_observe_shows_what_the_env_shows(obs):
    board = generate_maps(1, 1, Rules(5, 4, (3, 2), sinks="hits"))[0]
    actions = [3, 3, *range(4, 17)]
    shown = observe(board, actions, obs)
    for planes, action in zip(shown, actions, strict=True):
        board.fire(action % 5, action // 5)
        assert (envs.observe(board.history, board.rules, obs) == planes).all()


def test_named_hits_show_by_their_ships_length():
    board = Board(ONE.ships, Rules(4, 4, (3, 2), sinks="hits"))
    planes = observe(board, [15, 0, 5], "named")[-1, 16:].reshape(5, 16)
    assert np.argwhere(planes).tolist() == [[1, 0], [2, 5]]


def plain_ways(history, rules):
    """Every set of wrecks that explains the sinks, found by trying them all."""
    choices = []
    for turn, (x, y, result, sunk) in enumerate(history):
        if result is Result.SINK:
            earlier = [shot for shot in history[:turn] if shot.sunk in (None, sunk)]
            hits = {shot[:2] for shot in earlier if shot.result is Result.HIT} | {(x, y)}
            spots = product(enumerate(rules.fleet), hits, (True, False))
            ships = [(i, frozenset(Ship(*at, n, lying).cells)) for (i, n), at, lying in spots]
            choices.append({(i, c) for i, c in ships if (x, y) in c <= hits and sunk in (None, i)})
    ways = set()
    for way in product(*choices):
        cells = [cell for _, wreck in way for cell in wreck]
        if len(set(cells)) == len(cells) and len({ship for ship, _ in way}) == len(way):
            ways.add(frozenset(wreck for _, wreck in way))
    return ways


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(5, 20), st.sampled_from(["anonymous", "named", "hits"]))
def test_deductions_match_trying_every_way(seed, turns, sinks):
    rules = Rules(5, 4, (4, 3, 2, 2, 1), sinks=sinks)
    board = generate_maps(1, seed, rules)[0]
    for cell in np.random.default_rng(seed).permutation(20)[:turns]:
        board.fire(cell % 5, cell // 5)
    sunk_rows, afloat_rows = Deductions(Histories.of(board.history, rules)).refresh()
    every = plain_ways(board.history, rules)
    most = max(sum(map(len, way)) for way in every)
    plainest = [way for way in every if sum(map(len, way)) == most]
    for ways, sunk, afloat in zip((every, plainest), sunk_rows[0], afloat_rows[0], strict=True):
        for cell in range(20):
            share = np.mean([any((cell % 5, cell // 5) in wreck for wreck in way) for way in ways])
            assert sunk[cell] == pytest.approx(share)
        for length in set(rules.fleet):
            down = np.mean([sum(len(wreck) == length for wreck in way) for way in ways])
            left = afloat[np.array(rules.fleet) == length].sum()
            assert left == pytest.approx(rules.fleet.count(length) - down, abs=1e-6)
