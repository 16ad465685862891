"""Vector observations, and the benchmarks of memory against POPGym's own env."""

from itertools import cycle

import gymnasium
import numpy as np
import pytest

from battleship import BattleshipError, Board, Result, Rules, generate_maps
from battleship.envs import BattleshipEnv, BattleshipVectorEnv, observe
from battleship.envs.sb3 import BattleshipVecEnv
from battleship.game.benchmark_returns import benchmark_return

ID = "battleship.envs:Battleship-v1"
BOARD = Board.from_text(". . B\n. . B\nA A .")
GAME = [4, 0, 4, 0, 1, 1, 5]  # miss, hit, each of them again, sink, that again, hit
ANSWERS = [1, 2, 1, 2, 3, 2, 2]


def steps_of_each_adapter(obs):
    """For each adapter, its space and the (observation, result) after each shot of GAME."""
    options = {"rules": BOARD.rules, "obs": obs, "maps": [BOARD]}
    single, vector = BattleshipEnv(**options), BattleshipVectorEnv(2, **options)
    sb3 = BattleshipVecEnv(2, **options)
    for env in (single, vector, sb3):
        env.reset()
    yield single.observation_space, [(s[0], s[-1]["result"]) for s in map(single.step, GAME)]
    pairs = np.array([GAME[::-1], GAME]).T
    steps = [(s[0][1], s[-1]["result"][1]) for s in map(vector.step, pairs)]
    yield vector.single_observation_space, steps
    yield sb3.observation_space, [(s[0][1], s[-1][1]["result"]) for s in map(sb3.step, pairs)]


def test_last_is_the_cell_and_its_result_in_every_adapter():
    assert not observe([], BOARD.rules, "last").any()
    for space, steps in steps_of_each_adapter("last"):
        assert space == gymnasium.spaces.Box(0, 1, (9 + 3,))
        for (seen, result), cell, answer in zip(steps, GAME, ANSWERS, strict=True):
            assert (np.flatnonzero(seen).tolist(), result) == ([cell, 8 + answer], answer)


def test_an_own_vector_sees_repeats():
    def own(histories):
        h = histories
        return np.stack([h.turns, h.last_cell, h.last_result, h.last_repeated], axis=1)

    assert observe([], BOARD.rules, own).tolist() == [0, -1, Result.NONE, 0]
    expected = np.array([range(1, 8), GAME, ANSWERS, [0, 0, 1, 1, 0, 1, 0]]).T
    for space, steps in steps_of_each_adapter(own):
        assert space.shape == (4,)
        np.testing.assert_equal([seen for seen, _ in steps], expected)


@pytest.mark.parametrize(
    "shape",
    [lambda turns: (1,), lambda turns: (1, 0), lambda turns: (2, 5), lambda turns: (1, 3, 3),
     lambda turns: (1, 1 + turns)],
)  # fmt: skip
def test_a_wrong_or_changing_shape_is_refused(shape):
    def play():
        env = BattleshipEnv(BOARD.rules, lambda histories: np.zeros(shape(histories.turns[0])))
        env.reset()
        env.step(0)

    with pytest.raises(BattleshipError, match="returned the shape"):
        play()


def test_the_window_refuses_a_vector():
    with pytest.raises(BattleshipError, match="not a vector"):
        BattleshipVecEnv(1, obs="last", actions="window")


@pytest.mark.parametrize("level", ["Easy", "Medium", "Hard"])
def test_the_preset_shows_and_returns_what_popgym_does(level):
    theirs = getattr(pytest.importorskip("popgym.envs.battleship"), f"Battleship{level}")()
    name, rng, wins = f"popgym-{level.lower()}", np.random.default_rng(0), []
    ours = gymnasium.make(ID, rules=name, obs="last", max_episode_steps=theirs.max_episode_length)
    for board, aim in zip(generate_maps(8, 0, name), cycle([0.1, 0.8])):
        rules, side = board.rules, theirs.board_size
        assert (rules.width, rules.height) == (side, side)
        assert sorted(rules.fleet) == theirs.ship_sizes
        ships = [rules.cell(x, y) for ship in board.ships for x, y in ship.cells]
        theirs.reset()
        theirs.board = np.isin(np.arange(rules.cells), ships).reshape(side, side)
        ours.reset(options={"map": board})
        cells, paid, ends = [], 0, [False]
        while not any(ends):
            cells.append(cell := rng.choice(ships if rng.random() < aim else rules.cells))
            hit, reward, *ends, _ = theirs.step(divmod(cell, side))
            seen, _, *our_ends, _ = ours.step(cell)
            assert (np.flatnonzero(seen).tolist(), our_ends) == ([cell, rules.cells + hit], ends)
            board.fire(cell % side, cell // side)  # what the referee tells a player
            np.testing.assert_equal(observe(board.history, rules, "last"), seen)
            paid += reward
        wins.append(board.won)
        past_the_cap = [] if board.won else ships
        assert benchmark_return(board, cells + past_the_cap) == pytest.approx(paid)
    assert set(wins) == {True, False}


def test_the_return_of_pobax_of_a_forfeit_and_of_other_rules():
    board = generate_maps(1, 0, "pobax")[0]
    ships = [x + 10 * y for ship in board.ships for x, y in ship.cells]
    assert benchmark_return(board, [ships[0]] * 6 + ships) == 101 - 20
    assert benchmark_return(board, ships[1:]) == -1000
    assert benchmark_return(generate_maps(1, 0, "popgym-easy")[0], []) == -64 / 52
    assert benchmark_return(generate_maps(1, 0, Rules(sinks="silent"))[0], ships) is None
