"""Starting after a history, on maps from its posterior."""

import copy
from collections import Counter

import gymnasium
import numpy as np
import pytest

from battleship import BattleshipError, Board, Result, Rules, Ship, generate_maps
from battleship.envs import BattleshipEnv, BattleshipVectorEnv, observe
from battleship.envs.duel_v0 import DuelEnv
from battleship.envs.sb3 import BattleshipVecEnv

SHOWN = {"render_mode": "ansi", "reveal": True}
ROW = Rules(6, 1, (2,))


def played(rules, cells=(3, 8, 8, 0, 14, 15, 7, 9, 3)):
    board = generate_maps(1, 3, rules)[0]
    for cell in cells:
        board.fire(cell % rules.width, cell // rules.width)
    return board


@pytest.mark.parametrize("sinks", ["anonymous", "named", "silent", "hits"])
def test_every_adapter_goes_on_after_the_shots(sinks):
    board = played(Rules(5, 4, (3, 2, 2), sinks=sinks))
    rules, options = board.rules, {"history": board.history}
    expected = observe(board.history, rules, "named")
    sb3 = BattleshipVecEnv(2, rules, "named")
    sb3.set_options(options)
    np.testing.assert_equal(sb3.reset(), [expected] * 2)
    for env in (BattleshipEnv(rules, "named"), BattleshipVectorEnv(20, rules, "named")):
        seen, info = env.reset(seed=0, options=options)
        assert (seen == expected).all()
        assert (info["action_mask"] == expected[0].ravel()).all()
        assert np.all(info["result"] == board.history[-1].result)
    over = np.zeros(20, dtype=bool)
    for cell in np.flatnonzero(expected[0]):
        over |= env.step(np.full(20, cell))[2]
    assert over.all()


def test_each_game_draws_its_own_map_by_the_placers_odds():
    def placer(rng):
        return [Ship(int(rng.choice(5, p=[0.1, 0.15, 0.45, 0.2, 0.1])), 0, 2)]

    for prior, right in ((None, 0.5), (placer, 0.75)):
        envs = BattleshipVectorEnv(2000, ROW, placer=prior)
        envs.reset(seed=0, options={"history": [(2, 0, Result.HIT)]})
        assert envs.step(np.full(2000, 3))[2].mean() == pytest.approx(right, abs=0.05)


def test_a_copy_that_is_reset_to_the_history_has_forgotten_the_true_map():
    def drawn(x):
        env = BattleshipEnv(ROW, maps=[Board([Ship(x, 0, 2)], ROW)], **SHOWN)
        env.reset(seed=0)
        history, twin = [(2, 0, env.step(2)[-1]["result"])], copy.deepcopy(env)
        return [(twin.reset(options={"history": history}), twin.render())[1] for _ in range(20)]

    assert drawn(1) == drawn(2)
    assert len(Counter(drawn(1))) == 2


def test_a_list_of_seeds_gives_each_game_a_single_envs_map():
    options = {"history": played(Rules()).history}
    envs, env = BattleshipVectorEnv(3, **SHOWN), BattleshipEnv(**SHOWN)
    envs.reset(seed=[5, 6, 5], options=options)
    env.reset(seed=5, options=options)
    assert envs.render()[0] == envs.render()[2] == env.render() != envs.render()[1]


def test_the_games_that_a_mask_leaves_out_take_no_shot():
    envs = BattleshipVectorEnv(2, ROW)
    envs.reset(seed=0)
    options = {"history": [(2, 0, Result.HIT)], "reset_mask": np.array([False, True])}
    assert envs.reset(options=options)[1]["action_mask"].sum(axis=1).tolist() == [6, 5]
    assert envs.step(np.array([0, 0]))[-1]["action_mask"].sum(axis=1).tolist() == [5, 4]


@pytest.mark.filterwarnings("error")
def test_a_map_may_come_with_its_history():
    board, env = played(Rules()), BattleshipEnv(**SHOWN)
    env.reset(options={"map": board, "history": board.history})
    assert env.render() == board.text(reveal=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"history": [(0, 0, 2), (1, 0, 1)]}, "impossible"),
        ({"history": [(0, 0, 2), (1, 0, 3)]}, "game is over"),
        ({"history": [(0, 0, 1)] * 60}, "60 turns"),
        ({"history": [(9, 0, 1)]}, "off the 6x1 board"),
        ({"history": [4, 5]}, r"\(x, y, result\)"),
        ({"history": 4}, "list of shots"),
        ({"history": [(0, 0, 1)], "map": Board([Ship(0, 0, 2)], ROW)}, "another result"),
    ],
)
def test_a_bad_history_is_refused_and_the_game_goes_on(options, message):
    env = BattleshipEnv(ROW, **SHOWN)
    env.reset(seed=0)
    env.step(0)
    before = env.render()
    with pytest.raises(BattleshipError, match=message):
        env.reset(options=options)
    assert env.render() == before


def test_a_reset_drops_nothing():
    sb3 = BattleshipVecEnv(1)

    def reset_sb3(options):
        sb3.set_options(options)
        sb3.reset()

    for reset in (BattleshipEnv().reset, gymnasium.make_vec("Battleship-v1").reset, reset_sb3):
        with pytest.raises(BattleshipError, match=r"'mpa'\. Did you mean map"):
            reset(options={"mpa": None})
    board = played(Rules())
    sb3.set_options({"map": board})
    assert sb3.reset()[0, 0].sum() == 100 - len({shot[:2] for shot in board.history})
    with pytest.raises(BattleshipError, match="has been fired at"):
        BattleshipEnv(maps=[played(Rules())])
    with pytest.raises(BattleshipError, match="'history'"):
        DuelEnv(ROW).reset(options={"history": []})
